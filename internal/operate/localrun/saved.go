package localrun

import (
	"encoding/json"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// listedMessage is a message as `redrive --dry-run --format json` lists it.
type listedMessage struct {
	Pipeline string
	Consumer string
	Event    json.RawMessage
}

// addSavedEvents takes one event, or all those in a listing from redrive.
func (p *planner) addSavedEvents(options Options) error {
	var listing struct{ Messages *[]listedMessage }
	var err error
	if json.Unmarshal(options.Event, &listing) == nil && listing.Messages != nil {
		err = p.addListing(*listing.Messages)
	} else {
		err = p.addEvent(options.Event, p.candidates, "")
	}
	if err != nil {
		return err
	}

	if slices.ContainsFunc(p.jobs, func(j *job) bool { return len(j.pipeline.Steps) > 1 }) {
		p.report.note("This started at the first step. `redrive` resumes at the one that failed, " +
			"so after a fix to an earlier step use `backfill --outdated`.")
	}
	if len(options.Files) == 0 && options.Deployed != nil {
		return nil
	}
	if len(options.Files) > 0 && len(options.Headers.asHTTP()) == 0 {
		p.report.note("A file lacks its object's metadata and content encoding. " +
			"To have those too, give --metadata and --content-encoding, or --stack and no file.")
	}
	return pairFiles(inputsOf(p.jobs), options.Files, p.report)
}

func (p *planner) addListing(messages []listedMessage) error {
	for _, message := range messages {
		candidates := p.candidates
		if message.Pipeline != "" {
			if err := p.checkListed(message); err != nil {
				return err
			}
			candidates = keep(candidates, func(c *settings.Pipeline) bool { return c.Name == message.Pipeline })
		}
		if len(candidates) == 0 {
			continue
		}
		if message.Event == nil {
			p.report.note("The listing has messages that hold no S3 event, and they were left out.")
			continue
		}
		if err := p.addEvent(message.Event, candidates, message.Consumer); err != nil {
			return err
		}
	}
	if len(p.jobs) == 0 {
		return usage.Errorf("--event: the listing has no event for %s", namesOf(p.candidates))
	}
	return nil
}

func (p *planner) checkListed(message listedMessage) error {
	pipeline := p.config.Find(message.Pipeline)
	if pipeline == nil {
		return usage.Errorf("--event: the listing has a message of pipeline %q, which the settings do not have; "+
			"list one pipeline's messages with `redrive --pipeline`", message.Pipeline)
	}
	isConsumer := func(f settings.Function) bool { return f.Consumer == message.Consumer }
	if message.Consumer != "" && !slices.ContainsFunc(pipeline.Functions(), isConsumer) {
		return usage.Errorf("--event: the listing has a message of consumer %q, which pipeline %q does not have; "+
			"remove that message, or its field \"consumer\"", message.Consumer, message.Pipeline)
	}
	return nil
}

func (p *planner) addEvent(body []byte, candidates []*settings.Pipeline, consumer string) error {
	if key, isRead := event.ReadKey(body); isRead {
		var read struct{ UserRequest json.RawMessage }
		_ = json.Unmarshal(body, &read) // ReadKey has decoded it.
		candidates = prefer(candidates, func(c *settings.Pipeline) bool { return c.Pattern.OnRead() })
		pipeline, err := p.chooseFor(event.Upload{Key: key}, candidates)
		if err == nil {
			p.add(pipeline, delivery{inputs: []*input{{Upload: event.Upload{Key: key}}}, reader: read.UserRequest})
		}
		return err
	}
	candidates = prefer(candidates, func(c *settings.Pipeline) bool { return c.Pattern.OnUpload() })
	decoded, err := event.Decode(body)
	if err != nil || len(decoded.Uploads) == 0 {
		if len(candidates) > 1 {
			return usage.Errorf("--event: it names no upload that could choose a pipeline; use --pipeline with one of %s",
				namesOf(candidates))
		}
		p.add(candidates[0], delivery{saved: body, consumer: consumer})
		return nil
	}

	pipeline, err := p.chooseFor(decoded.Uploads[0], candidates)
	if err != nil {
		return err
	}
	if decoded.Messages == nil || pipeline.Pattern.OnRead() || pipeline.Pattern.HasSteps() {
		if err := decoded.Err(); err != nil {
			return usage.Errorf("--event: %w", err)
		}
		return p.addUploads(decoded.Uploads, candidates, consumer)
	}
	// A batch is not built anew, so that the function sees each message as the queue would deliver it.
	batch := delivery{saved: body, consumer: consumer}
	for _, upload := range decoded.Uploads {
		batch.inputs = append(batch.inputs, &input{Upload: upload})
	}
	p.add(pipeline, batch)
	return nil
}

func (p *planner) addUploads(uploads []event.Upload, candidates []*settings.Pipeline, consumer string) error {
	for _, upload := range uploads {
		pipeline, err := p.chooseFor(upload, candidates)
		if err != nil {
			return err
		}
		p.add(pipeline, delivery{inputs: []*input{{Upload: upload}}, consumer: consumer})
	}
	return nil
}

// chooseFor goes by the bucket, where the settings name it, and then by the key.
func (p *planner) chooseFor(upload event.Upload, candidates []*settings.Pipeline) (*settings.Pipeline, error) {
	isOnBucket := func(c *settings.Pipeline) bool { return p.config.InputOf(c).Existing == upload.Bucket }
	if upload.Bucket != "" {
		candidates = prefer(candidates, isOnBucket)
	}
	return p.choose(upload.Key, candidates, func(*settings.Pipeline) string { return upload.Key })
}
