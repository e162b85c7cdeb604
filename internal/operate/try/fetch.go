package try

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/operate/locals3"
	"github.com/s3lambda/s3lambda/internal/operate/results"
	"github.com/s3lambda/s3lambda/internal/operate/why"
)

// download fetches every result that is to be saved. Otherwise it fetches only those whose text may be shown.
func (t *trial) download(ctx context.Context) error {
	for _, report := range t.report.Pipelines {
		current := slices.IndexFunc(report.Uploads, func(u why.Upload) bool { return u.Current })
		if current < 0 {
			continue
		}
		for _, address := range report.Uploads[current].Results {
			if t.OutDir == "" && len(t.report.Written) == results.MostShown {
				return nil
			}
			bucket, key, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
			if err := t.get(ctx, bucket, key); err != nil {
				return fmt.Errorf("read %s: %w", address, err)
			}
		}
	}
	return nil
}

func (t *trial) get(ctx context.Context, bucket, key string) error {
	stored, err := t.stack.S3.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return err
	}
	defer stored.Body.Close()
	return t.keep(key, aws.ToString(stored.ContentType), aws.ToInt64(stored.ContentLength), stored.Body)
}

// keep downloads a result, unless it is known to be too large to show and is not to be saved.
func (t *trial) keep(key, contentType string, size int64, content io.Reader) (err error) {
	object := locals3.Object{Size: size}
	if t.OutDir != "" || size <= results.PreviewBytes {
		object, err = locals3.WriteFile(t.dir, content)
	}
	object.Key, object.Headers = key, map[string]string{"Content-Type": contentType}
	if err != nil {
		return err
	}
	return t.report.Written.Add(t.pipeline.Name, object)
}

// read asks for the upload as a reader would.
func (t *trial) read(ctx context.Context) error {
	output, read := "FunctionUrl", t.readURL
	if t.pipeline.Pattern == settings.ObjectLambda {
		output, read = "AccessPointAlias", t.get
	}
	output = (&settings.Pipeline{Name: t.pipeline.Name}).OutputName(output)
	values, err := t.stack.ReadValues(ctx, t.stack.Stack)
	if err != nil {
		return err
	}
	if values.Outputs[output] == "" {
		return fmt.Errorf("%s has no output %s; call AddOutputs in its code, and deploy", t.stack.Stack, output)
	}
	if err = read(ctx, values.Outputs[output], t.Key); err != nil {
		err = fmt.Errorf("the read failed: %w", err)
	}
	return cmp.Or(err, t.tell(ctx))
}

func (t *trial) readURL(ctx context.Context, address, key string) error {
	request, err := t.signedGet(ctx, address+"?key="+url.QueryEscape(key))
	if err != nil {
		return err
	}
	response, err := t.stack.Config.HTTPClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, results.PreviewBytes)) // The status says enough.
		return fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(reason))
	}
	if err := t.keep(key, response.Header.Get("Content-Type"), 0, response.Body); err != nil {
		return err
	}
	if whole, got := response.Header.Get("X-Content-Size"), fmt.Sprint(t.report.Written[0].Size); whole != "" && whole != got {
		return fmt.Errorf("it broke off after %s of %s bytes", got, whole)
	}
	return nil
}

func (t *trial) signedGet(ctx context.Context, address string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// Like every other call, this one goes to any endpoint that is configured. The Host header names the function.
	if t.stack.Config.BaseEndpoint != nil {
		endpoint, err := url.Parse(*t.stack.Config.BaseEndpoint)
		if err != nil {
			return nil, err
		}
		request.URL.Scheme, request.URL.Host = endpoint.Scheme, endpoint.Host
	}
	credentials, err := t.stack.Config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	noBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	return request, v4.NewSigner().SignHTTP(ctx, credentials, request, noBody, "lambda", t.stack.Config.Region, time.Now())
}
