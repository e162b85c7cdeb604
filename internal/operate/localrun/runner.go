package localrun

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/localledger"
	"github.com/s3lambda/s3lambda/internal/operate/locals3"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// The buckets' names where neither the settings, the event nor the deployed stack give one.
const (
	defaultInputBucket  = "input"
	defaultOutputBucket = "local-results"
)

// runner does one pipeline's job. Each pipeline has an S3 and a ledger of its own, so that results cannot mix.
type runner struct {
	*job
	project project.Project
	config  settings.Config
	options Options
	builds  map[string]*build
	// dir holds the results and the functions' temporary files.
	dir    string
	report *Report

	services     *services
	ledger       localledger.Table
	inputBucket  string
	outputBucket string
}

func (r *runner) run(ctx context.Context) error {
	r.services = startServices(r.dir)
	defer r.services.Close()
	// The ledger has an address of its own, since the user's calls to DynamoDB must not reach it.
	ledgerServer := httptest.NewServer(&r.ledger)
	defer ledgerServer.Close()
	functions, err := r.prepare(ctx, ledgerServer.URL)
	if err == nil {
		err = r.addFurtherObjects()
	}
	if err != nil {
		return err
	}
	if len(r.pipeline.Layers) > 0 {
		r.report.note("The layers of %s are not here, so your code cannot use them.", r.pipeline.Name)
	}

	switch {
	case r.pipeline.Pattern.HasSteps():
		err = r.runEach(workflowInput, func(key string, input []byte) error {
			return r.runWorkflow(ctx, functions, key, input)
		})
	case r.pipeline.Pattern.OnRead():
		err = r.runEach(r.readRequest, func(key string, request []byte) error {
			return r.read(ctx, functions[0], key, request)
		})
	default:
		err = r.runUploads(ctx, functions)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}

	for _, function := range functions {
		function.warnOfUsage(r.report)
	}
	if note := r.services.refusalNote(); note != "" {
		r.report.note("%s", note)
	}
	for _, object := range r.services.s3.Written(r.outputBucket) {
		if err := r.report.Written.Add(r.pipeline.Name, object); err != nil {
			return err
		}
	}
	return nil
}

// prepare names the local buckets, and gives each function its variables.
func (r *runner) prepare(ctx context.Context, ledgerURL string) ([]*function, error) {
	var functions []*function
	for _, described := range r.functions() {
		env, err := r.environmentOf(ctx, described)
		if err != nil {
			return nil, err
		}
		functions = append(functions, &function{
			Function: described,
			build:    r.builds[described.Name()],
			env:      env,
			dir:      r.dir,
			logs:     r.options.Logs,
			report:   r.report,
		})
	}

	// With --stack these are the deployed names, so that the user's own S3 calls find the real buckets.
	deployedInput := functions[0].env[contract.InputBucketVariable]
	deployedOutput := functions[0].env[contract.OutputBucketVariable]
	r.inputBucket = cmp.Or(deployedInput, r.config.InputOf(r.pipeline).Existing, defaultInputBucket)
	if inputs := inputsOf([]*job{r.job}); len(inputs) > 0 {
		r.inputBucket = cmp.Or(inputs[0].Bucket, r.inputBucket)
	}
	r.outputBucket = cmp.Or(deployedOutput, defaultOutputBucket)
	if r.pipeline.OutputPrefix != "" {
		r.outputBucket = r.inputBucket
	}

	for _, function := range functions {
		function.env[contract.LocalS3Variable] = r.services.URL
		function.env[contract.LocalLedgerVariable] = ledgerURL
		function.env[contract.InputBucketVariable] = r.inputBucket
		delete(function.env, contract.OutputBucketVariable)
		if r.pipeline.FunctionsWriteResults() {
			function.env[contract.OutputBucketVariable] = r.outputBucket
		}
	}
	return functions, cmp.Or(r.services.s3.AddBucket(r.inputBucket), r.services.s3.AddBucket(r.outputBucket))
}

// addFurtherObjects comes before the uploads, which replace any object of the same key.
func (r *runner) addFurtherObjects() error {
	if r.options.With == "" {
		return nil
	}
	return fs.WalkDir(os.DirFS(r.options.With), ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := filepath.Join(r.options.With, key)
			_, err = r.services.s3.AddInput(locals3.Object{Bucket: r.inputBucket, Key: key, Path: name, Uploaded: time.Now()})
		}
		return err
	})
}

// upload puts an input in the local bucket, and returns what S3's event would then say.
func (r *runner) upload(in *input) (event.Upload, error) {
	upload := in.Upload
	upload.Bucket = cmp.Or(upload.Bucket, r.inputBucket)
	if upload.Deleted {
		upload.Time = time.Now()
		return upload, r.services.s3.RemoveInput(upload.Bucket, upload.Key, upload.Version)
	}
	headers := map[string]string{}
	maps.Copy(headers, in.headers)
	maps.Copy(headers, r.options.Headers.asHTTP())
	stored, err := r.services.s3.AddInput(locals3.Object{
		Bucket:   upload.Bucket,
		Key:      upload.Key,
		Version:  upload.Version,
		ETag:     upload.ETag,
		Path:     cmp.Or(in.file, os.DevNull),
		Headers:  headers,
		Uploaded: cmp.Or(upload.Time, time.Now()),
	})
	if err == nil && in.Size > 0 && in.Size != stored.Size {
		r.report.note("%s has %d bytes, and the event's object %q had %d.", in.file, stored.Size, in.Key, in.Size)
	}
	upload.ETag = stored.ETag
	upload.Size = stored.Size
	// An earlier time would be logged as time spent in a queue.
	upload.Time = time.Now()
	return upload, err
}

// runEach serves the patterns that take one object at a time. eventFor writes an upload's event, unless a saved one is given.
func (r *runner) runEach(eventFor func(event.Upload, delivery) []byte, send func(key string, payload []byte) error) error {
	for _, delivery := range r.deliveries {
		key, payload := unknownKey, delivery.saved
		if delivery.saved == nil {
			upload, err := r.upload(delivery.inputs[0])
			if err != nil {
				return err
			}
			key, payload = upload.Key, eventFor(upload, delivery)
		}
		if err := send(key, payload); err != nil {
			return err
		}
	}
	return nil
}
