package upload

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/s3lambda/s3lambda/functions/internal/outcome"
)

// origin is the upload that a result came from. It is kept in the result's metadata.
type origin struct {
	// object is a hash, as metadata takes only ASCII and 2 KB.
	object    string
	sequencer string
	content   string
}

const objectField, sequencerField, contentField = "source-object", "source-sequencer", "source-content"

func originOf(event Event) origin {
	return origin{
		object:    fmt.Sprintf("%x", sha256.Sum256([]byte(event.Bucket+"/"+event.Key))),
		sequencer: strings.ToUpper(event.Sequencer),
		content:   event.Version + ":" + strings.Trim(event.ETag, `"`),
	}
}

func (o origin) metadata() map[string]string {
	return map[string]string{objectField: o.object, sequencerField: o.sequencer, contentField: o.content}
}

// against says whether a stored result gives way (Processed) or stays.
func (o origin) against(stored map[string]string) outcome.Outcome {
	if stored[objectField] != o.object || o.sequencer == "" || stored[sequencerField] == "" {
		return outcome.Processed
	}
	width := max(len(o.sequencer), len(stored[sequencerField]))
	ours, theirs := fmt.Sprintf("%0*s", width, o.sequencer), fmt.Sprintf("%0*s", width, stored[sequencerField])
	switch {
	case ours < theirs:
		return outcome.Superseded
	case ours == theirs && stored[contentField] == o.content:
		return outcome.Duplicate
	default:
		return outcome.Processed
	}
}
