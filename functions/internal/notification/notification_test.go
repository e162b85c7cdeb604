package notification

import (
	"fmt"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/functions/internal/upload/uploadtest"
)

func bareAndWrapped(body string) []string {
	return []string{body, fmt.Sprintf(`{"Type":"Notification","Message":%q}`, body)}
}

func TestDecodesKeysExactlyOnce(t *testing.T) {
	for encoded, want := range map[string]string{
		"a+b%2Bc.csv":        "a b+c.csv",
		"100%25.csv":         "100%.csv",
		"%2520":              "%20",
		"dt%3D1/%C3%A9.json": "dt=1/é.json",
	} {
		for _, body := range bareAndWrapped(uploadtest.Notification(encoded)) {
			if uploads, err := Parse([]byte(body)); err != nil || len(uploads) != 1 || uploads[0].Key != want {
				t.Errorf("%s gave %v, %v; want %q", encoded, uploads, err, want)
			}
		}
	}
}

func TestAcknowledgesTheTestEvent(t *testing.T) {
	for _, body := range bareAndWrapped(`{"Service":"Amazon S3","Event":"s3:TestEvent","Bucket":"input"}`) {
		if uploads, err := Parse([]byte(body)); err != nil || len(uploads) != 0 {
			t.Errorf("%s gave %v, %v", body, uploads, err)
		}
	}
}

func TestFailsOnAnythingElse(t *testing.T) {
	good := uploadtest.Notification("a")
	for _, unknown := range []string{
		"", "{}", "null", "not json", `{"Records":[]}`, `{"Records":[{"eventSource":"aws:sqs"}]}`,
		uploadtest.Notification("100%.csv"),
		strings.Replace(good, "ObjectCreated", "ObjectRemoved", 1),
		strings.Replace(good, `"2.6"`, `"3.0"`, 1),
	} {
		for _, body := range bareAndWrapped(unknown) {
			if _, err := Parse([]byte(body)); err == nil {
				t.Errorf("accepted %s", body)
			}
		}
	}
}
