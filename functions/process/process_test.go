package process

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/s3lambda/s3lambda/functions/object"
)

func TestProcessWritesASummary(t *testing.T) {
	out := object.MemoryOutput{}
	obj := object.Object{Key: "in/a b.txt", Body: strings.NewReader("abc")}

	if err := Process(t.Context(), obj, out); err != nil {
		t.Fatal(err)
	}

	want := `{"key":"in/a b.txt","size":3,"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}`
	if got := string(out["in/a b.txt.json"]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProcessWritesNothingAfterABrokenRead(t *testing.T) {
	out := object.MemoryOutput{}
	broken := errors.New("connection reset")

	err := Process(t.Context(), object.Object{Key: "a", Body: iotest.ErrReader(broken)}, out)

	if !errors.Is(err, broken) || len(out) != 0 {
		t.Errorf("got %v and results %v", err, out)
	}
}
