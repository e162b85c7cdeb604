package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/functions/object"
)

const (
	// largestMetadata leaves room for the result's origin in S3's 2 KB.
	largestMetadata = 1500
	mostTags        = 10
	// A result that is being streamed holds partsAtOnce + 2 parts in memory.
	partsAtOnce = 2
)

// partSize times S3's 10,000 parts is the largest result. Only tests change it.
var partSize int64 = 8 << 20

var (
	errNoOutput   = errors.New("the pipeline has no place for results; unset NoOutput in its settings")
	errUnfinished = errors.New("the code returned while it was still being written")
)

// results is the object.Output of one try.
type results struct {
	attempt *attempt
	origin  ledger.Origin
	source  *download
	// journal is nil unless the pipeline is a mirror.
	journal *journal
	// alive ends with the try. It is kept here because the code may write with any context.
	alive context.Context

	mu sync.Mutex
	// writes has nil for each key that is settled, and otherwise the reason why it is not.
	writes map[string]error
	// stored has the results that were not left to a newer upload's.
	stored []ledger.Result
}

func newResults(alive context.Context, a *attempt) *results {
	r := &results{
		attempt: a,
		origin:  ledger.OriginOf(a.record.Upload, a.request.Try.ID),
		alive:   alive,
		writes:  map[string]error{},
	}
	if a.mirror != nil {
		r.journal = &journal{attempt: a}
	}
	return r
}

// Put implements object.Output.
func (r *results) Put(ctx context.Context, key string, body io.ReadSeeker, contentType string) error {
	return r.write(ctx, key, func(ctx context.Context, client *committer) error {
		if _, err := body.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return r.upload(ctx, client, body, object.Options{ContentType: contentType})
	})
}

// Copy implements object.Copier.
func (r *results) Copy(ctx context.Context, key string, body io.Reader, options object.Options) error {
	return r.write(ctx, key, func(ctx context.Context, client *committer) error {
		return r.upload(ctx, client, body, options)
	})
}

// write keeps account of one result, so that the object fails even if its code drops the error.
func (r *results) write(ctx context.Context, key string, upload func(context.Context, *committer) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.alive, cancel)()

	f := r.attempt.function
	key = f.outputPrefix + key
	r.mu.Lock()
	before, begun := r.writes[key]
	r.writes[key] = errUnfinished
	r.mu.Unlock()

	client := &committer{Client: f.s3, results: r, key: key, isRewrite: begun}
	err := errors.New("it was written twice; give each result a key of its own")
	if failedBefore := before != nil && !errors.Is(before, errUnfinished); !begun || failedBefore {
		err = upload(ctx, client)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.writes[key] = err
	if err != nil {
		return fmt.Errorf("write result %q: %w", key, err)
	}
	if client.stored {
		r.stored = append(r.stored, r.resultAt(key))
	}
	return nil
}

func (r *results) resultAt(key string) ledger.Result {
	return ledger.Result{Bucket: r.attempt.function.outputBucket, Key: key, Try: r.origin.Try}
}

func (r *results) upload(ctx context.Context, client *committer, body io.Reader, options object.Options) error {
	f, key := r.attempt.function, client.key
	if f.outputBucket == "" {
		return object.Permanent(errNoOutput)
	}
	if err := checkResult(key, options); err != nil {
		return object.Permanent(err)
	}
	if err := r.mayWrite(); err != nil {
		return err
	}
	if r.journal != nil {
		if err := r.journal.add(r.alive, r.resultAt(key)); err != nil {
			return err
		}
	}

	metadata := r.origin.Metadata()
	maps.Copy(metadata, encodeMetadata(options.Metadata))
	uploader := transfermanager.New(client, func(o *transfermanager.Options) {
		o.PartSizeBytes = partSize
		o.MultipartUploadThreshold = partSize
		o.Concurrency = partsAtOnce
		o.RequestChecksumCalculation = f.s3.Options().RequestChecksumCalculation
		// The parts of a result that failed are removed even if its context has ended.
		o.FailTimeout = 2 * time.Second
	})
	_, err := uploader.UploadObject(ctx, &transfermanager.UploadObjectInput{
		Bucket:             &f.outputBucket,
		Key:                &key,
		Body:               body,
		ContentType:        optional(options.ContentType),
		CacheControl:       optional(options.CacheControl),
		ContentEncoding:    optional(options.ContentEncoding),
		ContentDisposition: optional(options.ContentDisposition),
		Metadata:           metadata,
		Tagging:            optional(encodeTags(options.Tags)),
	})
	return err
}

func encodeTags(tags map[string]string) string {
	values := url.Values{}
	for name, value := range tags {
		values.Set(name, value)
	}
	return strings.ReplaceAll(values.Encode(), "+", "%20")
}

// checkResult finds what S3 would refuse on every try.
func checkResult(key string, options object.Options) error {
	size := 0
	for name, value := range options.Metadata {
		if strings.HasPrefix(strings.ToLower(name), ledger.OriginPrefix) {
			return fmt.Errorf("the metadata name %q is reserved, as it starts with %q; use another",
				name, ledger.OriginPrefix)
		}
		size += len(name) + len(value)
	}
	switch {
	case key == "" || !utf8.ValidString(key):
		return errors.New("its key must be UTF-8 text, and not empty")
	case len(key) > contract.MaxKeyBytes:
		return fmt.Errorf("its key has %d bytes, and S3 allows %d; give it a shorter one", len(key), contract.MaxKeyBytes)
	case size > largestMetadata:
		return fmt.Errorf("its metadata has %d bytes, and there is room for %d", size, largestMetadata)
	case len(options.Tags) > mostTags:
		return fmt.Errorf("it has %d tags, and S3 allows %d", len(options.Tags), mostTags)
	}
	return nil
}

// mayWrite refuses what was made from part of the object, and what comes from a try that is over.
func (r *results) mayWrite() error {
	if err := r.source.Err(); err != nil {
		return err
	}
	return context.Cause(r.alive)
}

// Open implements object.Opener.
func (r *results) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	f := r.attempt.function
	if f.outputBucket == "" {
		return nil, object.Permanent(errNoOutput)
	}
	key = f.outputPrefix + key
	stored, err := f.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &f.outputBucket, Key: &key})
	if statusOf(err) == http.StatusNotFound {
		err = cmp.Or(f.confirmNoResult(ctx, key), fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("open result %q: %w", key, err)
	}

	// To go on would mix this upload with what was made from a newer one.
	theirs := ledger.ParseOrigin(stored.Metadata)
	if theirs.Object == r.origin.Object && !sameContent(theirs.Upload, r.origin.Upload) {
		isNewer, err := r.isNewer(ctx, theirs, time.Time{})
		if isNewer {
			err = errSuperseded
		}
		if err != nil {
			stored.Body.Close()
			r.source.Fail(err)
			return nil, err
		}
	}
	// A result that breaks off fails the object, as the object's own download does.
	return struct {
		io.Reader
		io.Closer
	}{&download{body: stored.Body, parent: r.source}, stored.Body}, nil
}

// unwritten is the error of a result that was lost, if any was.
func (r *results) unwritten() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, err := range r.writes {
		if err != nil {
			return fmt.Errorf("result %q was not written: %w", key, err)
		}
	}
	return nil
}

// outcome returns the stored results that are not on record yet. It also reports whether there
// were results, and a newer upload's stayed in the place of each.
func (r *results) outcome() (unrecorded []ledger.Result, allYielded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.journal == nil {
		unrecorded = slices.Clone(r.stored)
	}
	return unrecorded, len(r.writes) > 0 && len(r.stored) == 0
}
