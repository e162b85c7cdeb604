package stream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/s3lambda/s3lambda/functions/internal/outcome"
)

// Refusal is an error that the reader may see.
type Refusal struct {
	Status  int
	Code    string
	Message string
}

func (r Refusal) Error() string {
	return fmt.Sprintf("%d %s: %s", r.Status, r.Code, r.Message)
}

// RefusalFor hides any other error, whose text might quote the object.
func RefusalFor(err error) Refusal {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal
	}
	return Refusal{http.StatusInternalServerError, "TransformFailed", "The object could not be transformed; the function's log says why."}
}

// Finish logs a read. It returns err only if the fault is not the reader's, so
// that a missing key raises no alarm.
func Finish(ctx context.Context, key string, started time.Time, err error) error {
	result := outcome.Processed
	if err != nil {
		result = outcome.Failed
		if status := RefusalFor(err).Status; status < http.StatusInternalServerError || status == http.StatusNotImplemented {
			result = outcome.Refused
		}
	}
	outcome.Log(ctx, key, result, outcome.Timing{Started: started}, err)
	if result == outcome.Failed {
		return err
	}
	return nil
}
