// Package why tells what became of one object.
package why

import (
	"context"
	"time"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// Story is all that a stack knows about a key.
type Story struct {
	Key string `json:"key"`
	// Pipelines has one entry for each pipeline or, with sns, for each consumer.
	Pipelines []PipelineReport `json:"pipelines"`
	Next      []Advice         `json:"next"`
}

// Object is what a bucket holds under the key now.
type Object struct {
	Size         int64     `json:"size"`
	ETag         string    `json:"etag"`
	LastModified time.Time `json:"last_modified"`
	Archived     bool      `json:"archived,omitempty"`
}

// Tell gathers the story of a key in the stack's chosen pipelines. An empty bucket means each pipeline's own.
func Tell(ctx context.Context, stack *deployed.Stack, bucket, key string) (*Story, error) {
	story := &Story{Key: key}
	e := explainer{stack: stack, bucket: bucket, key: key, now: time.Now(), objects: map[string]*Object{}}
	e.failedEvents = map[*deployed.Pipeline]*deployed.FailedEvents{}
	for _, pipeline := range stack.Pipelines {
		consumers, err := stack.Consumers(ctx, pipeline)
		if err != nil {
			return nil, err
		}
		for _, consumer := range consumers {
			report, err := e.pipelineReport(ctx, consumer)
			if err != nil {
				return nil, err
			}
			story.Pipelines = append(story.Pipelines, report)
		}
	}
	story.Next = e.advise(story.Pipelines)
	return story, nil
}

type explainer struct {
	stack       *deployed.Stack
	bucket, key string
	now         time.Time
	// objects has what each bucket holds, once it has been asked.
	objects map[string]*Object
	// failedEvents has what each pipeline's failure queues hold, once they have been read.
	failedEvents map[*deployed.Pipeline]*deployed.FailedEvents
}

// object is nil if the bucket does not hold the key.
func (e *explainer) object(ctx context.Context, bucket string) (*Object, error) {
	if object, asked := e.objects[bucket]; asked {
		return object, nil
	}
	listed, err := e.stack.Find(ctx, bucket, e.key)
	e.objects[bucket] = nil
	if listed != nil {
		e.objects[bucket] = &Object{Size: listed.Size, ETag: listed.ETag, LastModified: listed.Time, Archived: listed.Archived}
	}
	return e.objects[bucket], err
}
