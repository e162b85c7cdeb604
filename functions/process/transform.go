// Package process is where your code goes. It knows no event format, so it
// stays the same when the pattern changes.
package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/s3lambda/s3lambda/functions/object"
)

const (
	maskedAddress = "[masked]"
	// addressReach is how many bytes of an address can lie on each side of its @.
	addressReach = 256
)

// Transform writes what a reader gets in place of the object; this sample masks
// e-mail addresses as it streams. Return an error to fail the read.
func Transform(_ context.Context, obj object.Object, w io.Writer) error {
	in := bufio.NewReaderSize(obj.Body, 64<<10)
	var masked []byte
	for {
		window, err := in.Peek(in.Size())
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		// Addresses inside archives or UTF-16 would pass unmasked.
		if bytes.IndexByte(window, 0) >= 0 {
			return errors.New("the object is not plain text, so it cannot be masked")
		}

		var used int
		masked, used = maskAddresses(masked[:0], window, last)
		if _, err := w.Write(masked); err != nil || last {
			return err
		}
		if _, err := in.Discard(used); err != nil {
			return err
		}
	}
}

// maskAddresses appends text, masked, to out, and says how much of text it
// used. Unless text is the last, it leaves what may be half of an address.
func maskAddresses(out, text []byte, last bool) ([]byte, int) {
	searchEnd, safeEnd := len(text), len(text)
	if !last {
		searchEnd, safeEnd = len(text)-addressReach-1, len(text)-2*addressReach-1
	}
	used := 0
	for at := 0; at < searchEnd; {
		offset := bytes.IndexByte(text[at:searchEnd], '@')
		if offset < 0 {
			break
		}
		at += offset
		name := nameAtEnd(text[max(used, at-addressReach):at])
		domain := domainAtStart(text[at+1 : min(len(text), at+1+addressReach)])
		if len(name) == 0 || !bytes.ContainsRune(domain, '.') {
			at++
			continue
		}
		out = append(append(out, text[used:at-len(name)]...), maskedAddress...)
		used = at + 1 + len(domain)
		at = used
	}
	safeEnd = max(safeEnd, used)
	return append(out, text[used:safeEnd]...), safeEnd
}

func nameAtEnd(text []byte) []byte {
	before := bytes.TrimRightFunc(text, wordCharacterOr("._%+-'"))
	return bytes.TrimLeft(text[len(before):], ".'")
}

func domainAtStart(text []byte) []byte {
	after := bytes.TrimLeftFunc(text, wordCharacterOr(".-"))
	return bytes.TrimRight(text[:len(text)-len(after)], ".-")
}

// wordCharacterOr counts undecodable bytes as letters, for the sake of Latin-1.
func wordCharacterOr(others string) func(rune) bool {
	return func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(others, r) || r == utf8.RuneError || unicode.IsMark(r)
	}
}
