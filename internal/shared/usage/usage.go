// Package usage marks the errors that the user can cure by changing the command.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

// Errorf is fmt.Errorf for such an error.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// IsError reports whether err came from Errorf.
func IsError(err error) bool {
	_, found := errors.AsType[mistake](err)
	return found
}
