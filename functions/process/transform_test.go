package process

import (
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/functions/object"
)

func transformed(t *testing.T, text string) (string, error) {
	var out strings.Builder
	err := Transform(t.Context(), object.Object{Body: strings.NewReader(text)}, &out)
	return out.String(), err
}

func TestTransformMasksAddressesAndNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "",
		"a@example.com":                  "[masked]",
		"1,a.b+c@mail.example.org,2\r\n": "1,[masked],2\r\n",
		"Write to 'o'neil@example.com'.": "Write to '[masked]'.",
		"“josé@exämple.com”; b@example.net.": "“[masked]”; [masked].",
		"jos\xe9@example.com":                "[masked]",
		"@handle, 3 @ 1.50, root@localhost":  "@handle, 3 @ 1.50, root@localhost",
	} {
		if got, err := transformed(t, text); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestTransformMasksAcrossItsBuffer(t *testing.T) {
	for length := 64<<10 - 600; length < 64<<10+10; length++ {
		padding := strings.Repeat(" ", length)
		got, err := transformed(t, padding+"someone@example.com"+padding)
		if err != nil || got != padding+"[masked]"+padding {
			t.Fatalf("at byte %d: got %q, %v", length, strings.TrimSpace(got), err)
		}
	}
}

func TestTransformRefusesWhatItCannotRead(t *testing.T) {
	utf16 := "a\x00@\x00b\x00.\x00c\x00"
	if got, err := transformed(t, utf16); err == nil || got != "" {
		t.Errorf("got %q, %v", got, err)
	}
}
