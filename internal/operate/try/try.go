// Package try sends one file through a deployed pipeline, and tells what came of it.
package try

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/dustin/go-humanize"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/results"
	"github.com/s3lambda/s3lambda/internal/operate/why"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// largestFile is the most that S3 takes in one request.
const largestFile = 5_000_000_000

// Options says what to upload.
type Options struct {
	File string
	// Key is empty to have one made up.
	Key string
	// OutDir gets a copy of each result, unless it is empty.
	OutDir string
	// Timeout is the longest to wait. Zero leaves time for every function to run once.
	Timeout  time.Duration
	Progress func(string)
}

// Report is what came of the upload.
type Report struct {
	Bucket string `json:"bucket"`
	*why.Story
	Written results.List `json:"written"`
}

// trial is one upload on its way.
type trial struct {
	Options
	stack     *deployed.Stack
	pipeline  *deployed.Pipeline
	consumers []*deployed.Consumer
	report    *Report
	// uploaded has the upload's ETag, and its time by S3's clock.
	uploaded event.Upload
	// dir holds the downloads.
	dir string
}

// Run returns a report, even with an error, if the file was uploaded.
func Run(ctx context.Context, stack *deployed.Stack, options Options) (_ *Report, err error) {
	t := &trial{Options: options, stack: stack}
	if err := t.choose(); err != nil {
		return nil, err
	}
	if t.consumers, err = stack.Consumers(ctx, t.pipeline); err != nil {
		return nil, err
	}
	cache, err := disk.CacheDir("tries")
	if err == nil {
		t.dir, err = os.MkdirTemp(cache, "")
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()

	t.report = &Report{Bucket: t.consumers[0].InputBucket, Story: &why.Story{Key: t.Key}, Written: results.List{}}
	if err := t.upload(ctx); err != nil {
		return nil, err
	}
	if t.pipeline.Pattern.OnRead() {
		err = t.read(ctx)
	} else if err = t.await(ctx); err == nil {
		err = t.download(ctx)
	}
	if err == nil && t.OutDir != "" && len(t.report.Written) > 0 {
		err = results.Save(t.OutDir, cache, t.report.Written, []string{t.File})
	}
	return t.report, err
}

// choose settles the key, and narrows the stack to the pipeline that takes it.
func (t *trial) choose() error {
	name := "try-" + strings.ToLower(rand.Text()[:8]) + "-" + filepath.Base(t.File)
	keyIn := func(p *deployed.Pipeline) string { return cmp.Or(t.Key, p.Filter.Place(name)) }
	takers := slices.DeleteFunc(slices.Clone(t.stack.Pipelines), func(p *deployed.Pipeline) bool { return !p.Filter.Matches(keyIn(p)) })
	switch {
	case len(takers) > 1:
		return usage.Errorf("%s could go to more than one pipeline; choose one, as with --pipeline %s", t.File, takers[0].Name)
	case len(takers) == 1:
		t.pipeline, t.Key = takers[0], keyIn(takers[0])
	case t.Key == "" && len(t.stack.Pipelines) == 1:
		t.pipeline = t.stack.Pipelines[0]
		t.Key = t.pipeline.Filter.Sample(name)
	}
	if t.pipeline == nil || !t.pipeline.Filter.Matches(t.Key) {
		return usage.Errorf("no pipeline's filter takes %s; give another key with --key, or choose with --pipeline", cmp.Or(t.Key, t.File))
	}
	return t.stack.Choose(t.pipeline.Name)
}

// CheckFile refuses what cannot be uploaded, before any call is made.
func CheckFile(name string) error {
	info, err := os.Stat(name)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return usage.Errorf("%s is not a file; name one to upload", name)
	case info.Size() > largestFile:
		return usage.Errorf("%s has %s, and one request takes %s; try a smaller file",
			name, humanize.Bytes(uint64(info.Size())), humanize.Bytes(largestFile))
	}
	return nil
}

func (t *trial) upload(ctx context.Context) error {
	file, err := os.Open(t.File)
	if err != nil {
		return err
	}
	defer file.Close()
	address := "s3://" + t.report.Bucket + "/" + t.Key
	t.Progress("Uploading " + address)
	started := time.Now()
	stored, err := t.stack.S3.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &t.report.Bucket, Key: &t.Key, Body: file, IfNoneMatch: aws.String("*"),
		ContentType: aws.String(cmp.Or(mime.TypeByExtension(filepath.Ext(t.File)), "application/octet-stream")),
	})
	if refusal, refused := errors.AsType[smithy.APIError](err); refused && refusal.ErrorCode() == "PreconditionFailed" {
		return usage.Errorf("%s exists, and is left as it is; give another --key, or none", address)
	}
	if err != nil {
		return fmt.Errorf("cannot upload to %s, which takes s3:PutObject: %w", address, err)
	}
	// S3 dates an object by the start of its upload.
	answered, _ := middleware.GetServerTime(stored.ResultMetadata)
	t.uploaded = event.Upload{ETag: aws.ToString(stored.ETag), Time: answered.Add(-time.Since(started))}
	return nil
}

// Print writes the report for a person.
func (r *Report) Print(out io.Writer) {
	if len(r.Pipelines) > 0 {
		r.Story.Print(out)
		fmt.Fprintln(out)
	}
	results.Print(out, r.Written)
}
