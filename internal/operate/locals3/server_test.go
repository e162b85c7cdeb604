package locals3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T) (*Server, *s3.Client) {
	server := New(t.TempDir())
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	if err := server.AddBucket("bucket"); err != nil {
		t.Fatal(err)
	}
	return server, s3.New(s3.Options{BaseEndpoint: &listener.URL, UsePathStyle: true, Region: "us-east-1"})
}

func TestAnInputIsServedUnderTheEventsVersionAndIsNeverChanged(t *testing.T) {
	server, client := start(t)
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("abcdef"), 0o600); err != nil {
		t.Fatal(err)
	}
	must(server.AddInput(Object{Bucket: "bucket", Key: "a//b c", Version: "v1", ETag: "12-3", Path: path, Uploaded: time.Now()}))
	bucket, key := new("bucket"), new("a//b c")

	got := must(client.GetObject(t.Context(), &s3.GetObjectInput{
		Bucket: bucket, Key: key, VersionId: new("v1"), IfMatch: new(`"12-3"`), Range: new("bytes=2-3"),
	}))
	if content := must(io.ReadAll(got.Body)); string(content) != "cd" || aws.ToString(got.VersionId) != "v1" {
		t.Errorf("got %q of version %q", content, aws.ToString(got.VersionId))
	}
	listing := must(client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new("a")}))
	if len(listing.Contents) != 1 || len(server.Written("bucket")) != 0 {
		t.Errorf("listed %d objects, and %v count as written", len(listing.Contents), server.Written("bucket"))
	}

	must(client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("new")}))
	must(client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: bucket, Key: key}))
	if content := must(os.ReadFile(path)); string(content) != "abcdef" {
		t.Errorf("the user's file now holds %q", content)
	}
}

func TestAnOverwrittenInputReadsAsWhatWasPut(t *testing.T) {
	server, client := start(t)
	must(server.AddInput(Object{Bucket: "bucket", Key: "k", Version: "v1", Path: os.DevNull, Uploaded: time.Now()}))
	bucket, key := new("bucket"), new("k")
	must(client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("new")}))

	got := must(client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: key}))
	if content := must(io.ReadAll(got.Body)); string(content) != "new" {
		t.Errorf("got %q", content)
	}
}

func TestVersionsAndDeleteMarkersAreListedAndAnsweredAsOnS3(t *testing.T) {
	server, client := start(t)
	bucket, key := new("bucket"), new("a+b c")
	add := func(key, version string) {
		must(server.AddInput(Object{Bucket: "bucket", Key: key, Version: version, Path: os.DevNull, Uploaded: time.Now()}))
	}
	add(*key, "")
	add(*key, "v1")
	add(*key, "v2")
	add(*key, "v1")
	add("other", "v1")
	must(client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: new("a+b c.json"), Body: strings.NewReader("")}))
	head := func(version *string) string {
		found, err := client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: key, VersionId: version})
		if refusal, refused := errors.AsType[*smithyhttp.ResponseError](err); refused {
			return fmt.Sprint(refusal.HTTPStatusCode())
		}
		return "version " + aws.ToString(must(found, err).VersionId)
	}

	got := []string{head(nil)}
	if err := server.RemoveInput("bucket", *key, "marker"); err != nil {
		t.Fatal(err)
	}
	got = append(got, head(nil), head(new("v2")), head(new("null")), head(new("marker")), head(new("v3")))
	if want := []string{"version v1", "404", "version v2", "version ", "405", "404"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	listing := must(client.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{
		Bucket: bucket, Prefix: key, EncodingType: types.EncodingTypeUrl,
	}))
	got = []string{string(listing.EncodingType)}
	for _, marker := range listing.DeleteMarkers {
		got = append(got, fmt.Sprint("deleted ", *marker.Key, " ", *marker.VersionId, " ", *marker.IsLatest))
	}
	for _, listed := range listing.Versions {
		got = append(got, fmt.Sprint(*listed.Key, " ", *listed.VersionId, " ", *listed.IsLatest))
	}
	want := []string{
		"url", "deleted a%2Bb+c marker true",
		"a%2Bb+c v1 false", "a%2Bb+c v2 false", "a%2Bb+c null false", "a%2Bb+c.json null true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAConditionalPutDoesNotReplaceAResult(t *testing.T) {
	server, client := start(t)
	put := func(content string) error {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{
			Bucket: new("bucket"), Key: new("folder/"), IfNoneMatch: new("*"), Body: strings.NewReader(content),
		})
		return err
	}

	first, second := put("first"), put("second")

	written := server.Written("bucket")
	if first != nil || second == nil || written[0].Key != "folder/" || string(must(os.ReadFile(written[0].Path))) != "first" {
		t.Errorf("got %v, then %v, and %+v", first, second, written)
	}
}

func TestAMultipartResultStaysOnDisk(t *testing.T) {
	const parts, partSize = 8, 5 << 20
	server, client := start(t)
	bucket, key := new("bucket"), new("large")
	part := make([]byte, partSize)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)

	upload := must(client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key}))
	completed := &types.CompletedMultipartUpload{}
	for number := int32(1); number <= parts; number++ {
		part[0] = byte(number)
		stored := must(client.UploadPart(t.Context(), &s3.UploadPartInput{
			Bucket: bucket, Key: key, UploadId: upload.UploadId, PartNumber: new(number), Body: bytes.NewReader(part),
		}))
		completed.Parts = append(completed.Parts, types.CompletedPart{PartNumber: new(number), ETag: stored.ETag})
	}
	if early := server.Written("bucket"); len(early) > 0 {
		t.Errorf("an unfinished upload is visible: %+v", early)
	}
	must(client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
		Bucket: bucket, Key: key, UploadId: upload.UploadId, MultipartUpload: completed,
	}))

	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > parts*partSize/2 {
		t.Errorf("%d bytes were allocated", allocated)
	}
	content := must(os.ReadFile(server.Written("bucket")[0].Path))
	if len(content) != parts*partSize || content[0] != 1 || content[(parts-1)*partSize] != parts {
		t.Errorf("the result has %d bytes, or its parts are out of order", len(content))
	}
}
