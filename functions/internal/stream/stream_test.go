package stream

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/functions/object"
)

func copyThen(ending error) object.Transformer {
	return func(_ context.Context, obj object.Object, w io.Writer) error {
		if _, err := io.Copy(w, obj.Body); err != nil {
			return err
		}
		return ending
	}
}

func TestAnEarlyFailureComesBeforeTheResponse(t *testing.T) {
	for _, ending := range []error{errors.New("bad row"), io.EOF} {
		if _, err := Start(t.Context(), copyThen(ending), object.Object{Body: strings.NewReader("half")}, ""); err == nil {
			t.Errorf("%v passed for a whole object", ending)
		}
	}
}

func TestALateFailureBreaksTheResponse(t *testing.T) {
	response, err := Start(t.Context(), copyThen(io.EOF), object.Object{Body: bytes.NewReader(make([]byte, 2*heldBack))}, "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(response); err == nil || response.Length != nil {
		t.Error("it passed for a whole object")
	}
}

func TestTheTransformSeesDecodedContentOrNone(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write([]byte("plain")); errors.Join(err, packer.Close()) != nil {
		t.Fatal("cannot pack")
	}

	response, err := Start(t.Context(), copyThen(nil), object.Object{Body: &packed}, "gzip")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(response); string(got) != "plain" || *response.Length != 5 {
		t.Errorf("got %q", got)
	}
	if _, err := Start(t.Context(), copyThen(nil), object.Object{Body: strings.NewReader("x")}, "br"); err == nil {
		t.Error("passed an unknown encoding through")
	}
}
