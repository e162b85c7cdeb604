package upload

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/internal/outcome"
)

// writeAttempts bounds a race between uploads of one key; the loser is retried.
const writeAttempts = 8

// results is the object.Output of one upload. Events come twice and out of
// order, so every write is conditional on what is there.
type results struct {
	runner Runner
	origin origin

	mu       sync.Mutex
	outcomes map[string]outcome.Outcome
}

func (r *results) Put(ctx context.Context, key string, body io.ReadSeeker, contentType string) error {
	key = r.runner.OutputPrefix + key
	if before := r.record(key, outcome.Failed); before != "" && before != outcome.Failed {
		return fmt.Errorf("result %q was put twice; the second would be taken for a repeat, so use another key", key)
	}
	result, err := r.write(ctx, key, body, contentType)
	if err != nil {
		return fmt.Errorf("write result %q: %w", key, err)
	}
	r.record(key, result)
	return nil
}

func (r *results) write(ctx context.Context, key string, body io.ReadSeeker, contentType string) (outcome.Outcome, error) {
	client, bucket := r.runner.S3, &r.runner.OutputBucket
	var replacing *string
	for range writeAttempts {
		if _, err := body.Seek(0, io.SeekStart); err != nil {
			return outcome.Failed, err
		}
		request := &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: body, ContentType: &contentType, Metadata: r.origin.metadata(), IfMatch: replacing}
		if replacing == nil {
			request.IfNoneMatch = aws.String("*")
		}
		_, err := client.PutObject(ctx, request)
		switch status := statusOf(err); {
		case err == nil:
			return outcome.Processed, nil
		case status == http.StatusConflict, status == http.StatusNotFound && replacing != nil:
			replacing = nil
			continue
		case status != http.StatusPreconditionFailed:
			return outcome.Failed, err
		}

		stored, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: &key})
		if err != nil {
			return outcome.Failed, err
		}
		if result := r.origin.against(stored.Metadata); result != outcome.Processed {
			return result, nil
		}
		replacing = stored.ETag
	}
	return outcome.Failed, fmt.Errorf("other writers got there first %d times", writeAttempts)
}

func (r *results) record(key string, result outcome.Outcome) (before outcome.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, r.outcomes[key] = r.outcomes[key], result
	return before
}

// summary fails an object whose code ignored a failed Put.
func (r *results) summary() (outcome.Outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wrote, kept := len(r.outcomes) == 0, outcome.Duplicate
	for key, result := range r.outcomes {
		switch result {
		case outcome.Failed:
			return result, fmt.Errorf("result %q was not written", key)
		case outcome.Processed:
			wrote = true
		case outcome.Superseded:
			kept = result
		}
	}
	if wrote {
		return outcome.Processed, nil
	}
	return kept, nil
}
