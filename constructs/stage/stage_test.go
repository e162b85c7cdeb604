package stage

import (
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/constructs/stacktest"
)

func TestAStageGetsItsOwnNameAndBucket(t *testing.T) {
	for want, context := range map[string]map[string]any{
		"Uploads acme":           nil,
		"Uploads-prod acme-prod": {"stage": "prod", "bucket": "acme-prod"},
		"add -c bucket=NAME":     {"stage": "prod"},
		"starting with a letter": {"stage": "My Stage"},
	} {
		app, names := stacktest.NewApp(t, context), ""
		refusal := stacktest.Refusal(func() { names = Name(app, "Uploads") + " " + Bucket(app, "acme") })
		if !strings.HasSuffix(names+refusal, want) {
			t.Errorf("%v gave %q, %q", context, names, refusal)
		}
	}
}
