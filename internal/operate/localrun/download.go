package localrun

import (
	"context"
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/locals3"
)

// Headers is what an uploader can set on an object, besides its content.
type Headers struct {
	ContentType     string
	ContentEncoding string
	Metadata        map[string]string
}

func (h Headers) asHTTP() map[string]string {
	header := map[string]string{"Content-Type": h.ContentType, "Content-Encoding": h.ContentEncoding}
	maps.DeleteFunc(header, func(_, value string) bool { return value == "" })
	for name, value := range h.Metadata {
		header["X-Amz-Meta-"+name] = value
	}
	return header
}

// download gives each input that has no file a copy, in dir, of the deployed object with its headers.
func download(ctx context.Context, client *s3.Client, dir string, inputs []*input) error {
	downloaded := map[content]*input{}
	for _, in := range inputs {
		if in.file != "" || !in.needsFile() {
			continue
		}
		if twin := downloaded[in.content()]; twin != nil {
			*in = *twin
			continue
		}
		downloaded[in.content()] = in
		if err := in.download(ctx, client, dir); err != nil {
			return fmt.Errorf("cannot download %s: %w; give a FILE in its place", in.Address(), err)
		}
	}
	return nil
}

func (i *input) download(ctx context.Context, client *s3.Client, dir string) error {
	request := &s3.GetObjectInput{Bucket: &i.Bucket, Key: &i.Key}
	if i.Version != "" {
		request.VersionId = &i.Version
	} else if i.ETag != "" {
		// Without versioning, the key may hold other content by now.
		request.IfMatch = aws.String(`"` + i.ETag + `"`)
	}
	stored, err := client.GetObject(ctx, request)
	if err != nil {
		return err
	}
	defer stored.Body.Close()
	copied, err := locals3.WriteFile(dir, stored.Body)
	if err != nil {
		return err
	}

	i.file = copied.Path
	i.Version = event.CleanVersion(aws.ToString(stored.VersionId))
	i.ETag = event.CleanETag(aws.ToString(stored.ETag))
	i.Time = aws.ToTime(stored.LastModified)
	i.headers = Headers{
		ContentType:     aws.ToString(stored.ContentType),
		ContentEncoding: aws.ToString(stored.ContentEncoding),
		Metadata:        stored.Metadata,
	}.asHTTP()
	return nil
}
