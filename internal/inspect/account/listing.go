package account

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// Object is what a listing says about an object.
type Object struct {
	// Upload has no version and no sequencer, and its Time is the object's LastModified.
	event.Upload
	// Archived means that it cannot be read until it is restored.
	Archived bool
	// MayBeArchived means that Intelligent-Tiering may have archived it, which only IsArchived can tell.
	MayBeArchived bool
}

// List yields the objects under a prefix in the order of their keys, in pages of up to pageSize. An error ends it.
func (a *Account) List(ctx context.Context, bucket, prefix string, pageSize int) iter.Seq2[[]Object, error] {
	return func(yield func([]Object, error) bool) {
		pages := s3.NewListObjectsV2Paginator(a.S3, &s3.ListObjectsV2Input{
			Bucket:  &bucket,
			Prefix:  &prefix,
			MaxKeys: new(int32(pageSize)),
			// A key can have characters that XML cannot.
			EncodingType:             types.EncodingTypeUrl,
			OptionalObjectAttributes: []types.OptionalObjectAttributes{types.OptionalObjectAttributesRestoreStatus},
		})
		for pages.HasMorePages() {
			objects, err := nextPage(ctx, pages, bucket)
			if err != nil {
				yield(nil, fmt.Errorf("list s3://%s: %w", bucket, err))
				return
			}
			if len(objects) > 0 && !yield(objects, nil) {
				return
			}
		}
	}
}

func nextPage(ctx context.Context, pages *s3.ListObjectsV2Paginator, bucket string) ([]Object, error) {
	page, err := pages.NextPage(ctx)
	if err != nil {
		return nil, err
	}
	if aws.ToBool(page.IsTruncated) && page.NextContinuationToken == nil {
		return nil, errors.New("the server says that there is more, but not how to go on")
	}
	objects := make([]Object, len(page.Contents))
	for i, listed := range page.Contents {
		objects[i] = newObject(bucket, listed)
		if page.EncodingType != types.EncodingTypeUrl {
			continue
		}
		if objects[i].Key, err = url.QueryUnescape(objects[i].Key); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Find returns the object under a key, or nil. It asks by a listing, which needs no permission to read the object.
func (a *Account) Find(ctx context.Context, bucket, key string) (*Object, error) {
	// A key comes before every other that starts with it.
	for page, err := range a.List(ctx, bucket, key, 1) {
		if err != nil || page[0].Key != key {
			return nil, err
		}
		return &page[0], nil
	}
	return nil, nil
}

// Outermost drops each prefix that starts with another, so that a listing of the rest has no key twice.
func Outermost(prefixes []string) []string {
	var outermost []string
	for _, prefix := range slices.Sorted(slices.Values(prefixes)) {
		if len(outermost) == 0 || !strings.HasPrefix(prefix, outermost[len(outermost)-1]) {
			outermost = append(outermost, prefix)
		}
	}
	return outermost
}

func newObject(bucket string, listed types.Object) Object {
	const earliestArchiveTier = 90 * 24 * time.Hour
	object := Object{Upload: event.Upload{
		Bucket: bucket,
		Key:    aws.ToString(listed.Key),
		ETag:   event.CleanETag(aws.ToString(listed.ETag)),
		Size:   aws.ToInt64(listed.Size),
		Time:   aws.ToTime(listed.LastModified),
	}}
	switch listed.StorageClass {
	case types.ObjectStorageClassGlacier, types.ObjectStorageClassDeepArchive:
		object.Archived = listed.RestoreStatus == nil || listed.RestoreStatus.RestoreExpiryDate == nil
	case types.ObjectStorageClassIntelligentTiering:
		object.MayBeArchived = time.Since(object.Time) >= earliestArchiveTier
	}
	return object
}

// IsArchived asks S3 about an object that MayBeArchived.
func (a *Account) IsArchived(ctx context.Context, object Object) (bool, error) {
	head, err := a.S3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &object.Bucket, Key: &object.Key})
	if _, deleted := errors.AsType[*types.NotFound](err); deleted {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("ask whether %s is archived: %w", layout.Printable(object.Address()), err)
	}
	return head.ArchiveStatus != "", nil
}
