package teststack

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
)

// Object is an object of the input bucket.
type Object struct {
	event.Upload
	StorageClass types.ObjectStorageClass
	// Restored is for the Glacier classes, and InArchiveTier for Intelligent-Tiering.
	Restored      bool
	InArchiveTier bool
}

// Put adds an object that was uploaded some time ago.
func (a *Account) Put(key string, ago time.Duration) *Object {
	upload := event.Upload{Bucket: "Input", Key: key, ETag: "etag", Time: time.Now().Add(-ago).Truncate(time.Second).UTC()}
	if !strings.HasSuffix(key, "/") {
		upload.Size = 3
	}
	a.Objects[key] = &Object{Upload: upload}
	return a.Objects[key]
}

// Ledger is that of "PIPELINE" or "PIPELINE/CONSUMER".
func (a *Account) Ledger(label string) *ledger.Ledger {
	pipeline, consumer, _ := strings.Cut(label, "/")
	scope := ledger.Scope{Pipeline: pipeline, Consumer: consumer, Bucket: "Input"}
	return ledger.New(a.Stack.DynamoDB, a.Stack.LedgerTable, scope)
}

// Record saves a record in a Ledger, in place of any that the upload has.
func (a *Account) Record(t *testing.T, label string, summary ledger.Summary, details ledger.Details) {
	t.Helper()
	err := a.Ledger(label).Update(t.Context(), &ledger.Record{}, func(stored ledger.Record) ledger.Record {
		stored.Summary, stored.Details = summary, details
		return stored
	})
	if err != nil {
		t.Error(err)
	}
}

// listObjects answers with pages of at most three Objects, and encodes their keys.
func (a *Account) listObjects(in *s3.ListObjectsV2Input) *s3.ListObjectsV2Output {
	out := &s3.ListObjectsV2Output{EncodingType: types.EncodingTypeUrl}
	last := aws.ToString(in.ContinuationToken)
	for _, key := range slices.Sorted(maps.Keys(a.Objects)) {
		if key <= last || !strings.HasPrefix(key, *in.Prefix) {
			continue
		}
		if len(out.Contents) == int(min(*in.MaxKeys, 3)) {
			out.IsTruncated = aws.Bool(true)
			out.NextContinuationToken = &last
			break
		}
		object := a.Objects[key]
		listed := types.Object{
			Key:          aws.String(url.QueryEscape(key)),
			ETag:         aws.String(`"` + object.ETag + `"`),
			Size:         &object.Size,
			LastModified: &object.Time,
			StorageClass: object.StorageClass,
		}
		if object.Restored {
			listed.RestoreStatus = &types.RestoreStatus{RestoreExpiryDate: aws.Time(time.Now().Add(time.Hour))}
		}
		out.Contents = append(out.Contents, listed)
		last = key
	}
	return out
}

// headObject tells an object's version and whether it is in an archive tier, and a result's origin.
func (a *Account) headObject(in *s3.HeadObjectInput) (*s3.HeadObjectOutput, error) {
	out := &s3.HeadObjectOutput{}
	object, isObject := a.Objects[*in.Key]
	origin, isResult := a.Results["s3://"+*in.Bucket+"/"+*in.Key]
	switch {
	case isResult:
		out.Metadata = ledger.OriginOf(origin, "try").Metadata()
	case !isObject || *in.Bucket != object.Bucket:
		return nil, &types.NotFound{}
	case object.InArchiveTier:
		out.ArchiveStatus = types.ArchiveStatusArchiveAccess
	default:
		out.VersionId = &object.Version
	}
	return out, nil
}
