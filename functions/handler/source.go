package handler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/object"
)

// errSuperseded is no failure, as the newer upload has an event of its own.
var errSuperseded = errors.New("a newer upload has replaced the object")

// sourceError tells an object that is no longer there from one that cannot be read.
func sourceError(err error) error {
	switch status, code := statusOf(err), errorCode(err); {
	case err == nil:
		return nil
	case status == http.StatusPreconditionFailed:
		return errSuperseded
	case status == http.StatusMethodNotAllowed:
		// The version is a delete marker.
		return errDeleted
	case status == http.StatusNotFound && code != "NoSuchBucket":
		return errNotFound
	case code == "InvalidObjectState":
		return object.Permanent(errors.New("the object is archived; restore it, and then replay its event"))
	default:
		return fmt.Errorf("read the object: %w", err)
	}
}

// isListed reports whether the upload comes from a listing or a manifest, and not from an event.
func isListed(upload event.Upload) bool {
	return upload.Sequencer == "" && !upload.Deleted
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// look asks S3 about one version of a key, or about the current one if version is empty.
func (f *function) look(ctx context.Context, bucket, key, version string) (event.Upload, error) {
	var stored *s3.HeadObjectOutput
	err := f.ask(ctx, bucket, key, version, func() (err error) {
		stored, err = f.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key, VersionId: optional(version)})
		return err
	})
	if err != nil {
		return event.Upload{}, err
	}
	return event.Upload{
		Bucket:  bucket,
		Key:     key,
		Version: event.CleanVersion(aws.ToString(stored.VersionId)),
		ETag:    event.CleanETag(aws.ToString(stored.ETag)),
		Size:    aws.ToInt64(stored.ContentLength),
		Time:    aws.ToTime(stored.LastModified),
	}, nil
}

// sameContent reports whether two uploads of a key are one version or, if one has no version, have the same bytes.
func sameContent(a, b event.Upload) bool {
	if a.Version != "" && b.Version != "" {
		return a.Version == b.Version
	}
	return a.ETag == b.ETag
}

// get is GetObject for the input.
func (f *function) get(ctx context.Context, request s3.GetObjectInput, options ...s3Option) (*s3.GetObjectOutput, error) {
	var stored *s3.GetObjectOutput
	err := f.ask(ctx, *request.Bucket, *request.Key, aws.ToString(request.VersionId), func() (err error) {
		stored, err = f.s3.GetObject(ctx, &request, options...)
		return err
	})
	return stored, err
}

// identify completes an upload that comes from a listing or a manifest, and not from an event.
func (f *function) identify(ctx context.Context, listed event.Upload) (event.Upload, error) {
	found, err := f.look(ctx, listed.Bucket, listed.Key, listed.Version)
	if err != nil {
		return listed, err
	}
	if listed.ETag != "" && listed.ETag != found.ETag {
		return listed, errSuperseded
	}
	found.Redo = listed.Redo
	return found, nil
}

// open starts to download the very bytes that were uploaded. The download ends with ctx.
func (f *function) open(ctx context.Context, upload event.Upload) (object.Object, *download, error) {
	request := s3.GetObjectInput{Bucket: &upload.Bucket, Key: &upload.Key, VersionId: optional(upload.Version)}
	if upload.Version == "" && upload.ETag != "" {
		request.IfMatch = aws.String(`"` + upload.ETag + `"`)
	}
	stored, err := f.get(ctx, request)
	if err != nil {
		return object.Object{}, nil, err
	}
	context.AfterFunc(ctx, func() { stored.Body.Close() })

	request.IfMatch = stored.ETag
	body := &rangedDownload{
		download: download{body: stored.Body},
		size:     aws.ToInt64(stored.ContentLength),
		fetch:    func(p []byte, offset int64) error { return f.readRange(ctx, request, p, offset) },
		reopen: func() (io.Reader, error) {
			again, err := f.get(ctx, request)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { again.Body.Close() })
			return &download{body: again.Body}, nil
		},
	}
	obj := objectOf(upload.Bucket, upload.Key, stored)
	obj.Version, obj.Body = upload.Version, body
	return obj, &body.download, nil
}

func objectOf(bucket, key string, stored *s3.GetObjectOutput) object.Object {
	return object.Object{
		Bucket:          bucket,
		Key:             key,
		Version:         event.CleanVersion(aws.ToString(stored.VersionId)),
		Size:            aws.ToInt64(stored.ContentLength),
		ContentType:     aws.ToString(stored.ContentType),
		ContentEncoding: aws.ToString(stored.ContentEncoding),
		ETag:            event.CleanETag(aws.ToString(stored.ETag)),
		Uploaded:        aws.ToTime(stored.LastModified),
		Metadata:        decodeMetadata(stored.Metadata),
		Body:            stored.Body,
	}
}

func (f *function) readRange(ctx context.Context, request s3.GetObjectInput, p []byte, offset int64) error {
	request.Range = aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1))
	part, err := f.get(ctx, request, func(o *s3.Options) {
		// An object's checksum says nothing about a part of it.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if err != nil {
		return err
	}
	defer part.Body.Close()
	if _, err := io.ReadFull(part.Body, p); err != nil {
		return fmt.Errorf("the download broke off: %s", err.Error())
	}
	return nil
}
