package handler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/object"
)

// The guarantees. Each violation starts with one.
const (
	reachesCode   = "every upload reaches Process"
	doneOnce      = "what is done is not processed again"
	oneAtATime    = "one try at a time"
	newestWins    = "the newest upload wins"
	noBlame       = "a healthy object does not fail"
	followsBucket = "a mirror's results follow the bucket"
	lastWord      = "a mirror's last call fits the bucket"
)

const (
	firstStep = "first"
	cdkStep   = "cdk"
	lastStep  = "last"
	// commonResult is the one that all objects give.
	commonResult = "latest"
	// failingContent is what the code fails on during its outage, after it has written one result.
	failingContent = "C"
)

// consumer is the user's code, and what that has seen. Nothing that it knows comes from the ledger.
// The run's lock guards its maps.
type consumer struct {
	*world
	run *run
	// steps are those that have code. Outside a workflow there is only the first.
	steps []string
	// laterSteps follow the first in a workflow.
	laterSteps []worldStep

	// open has the uploads whose event no delivery has yet finished, by sequencer.
	open         map[string]uploadID
	lastDelivery map[uploadID]time.Time
	// finished has the steps that have returned with no error.
	finished map[codeCall]bool
	// underWay has the calls that have not returned.
	underWay map[*codeCall]*sandbox
	// lastCalls has, for each step and key, the upload of the latest call.
	lastCalls map[[2]string]uploadID
}

// codeCall is a call of Process or, if the upload has no content, of OnDelete.
type codeCall struct {
	step   string
	upload uploadID
}

func newConsumer(r *run, w *world) *consumer {
	c := &consumer{
		world:        w,
		run:          r,
		steps:        []string{firstStep},
		open:         map[string]uploadID{},
		lastDelivery: map[uploadID]time.Time{},
		finished:     map[codeCall]bool{},
		underWay:     map[*codeCall]*sandbox{},
		lastCalls:    map[[2]string]uploadID{},
	}
	w.function.code, w.delivered = c.codeOf(firstStep), c.noteDelivery
	if r.pattern == "stepfunctions" {
		c.steps = append(c.steps, lastStep)
		work := func() error {
			w.pause(time.Second)
			return nil
		}
		c.laterSteps = []worldStep{{name: cdkStep, state: work}, {name: lastStep, code: new(c.codeOf(lastStep))}}
	}
	return c
}

func (c *consumer) deliverSoon(events ...event.Upload) {
	for i, upload := range events {
		c.running.Go(func() {
			c.pause(500*time.Millisecond, c.function.consumer, i)
			slog.Info("deliver", "event", upload, "consumer", c.function.consumer)
			simulation{pattern: c.run.pattern}.deliver(c.world, upload, c.laterSteps...)
		})
	}
}

func (c *consumer) violate(guarantee, format string, args ...any) {
	violation := guarantee + ": " + strings.TrimSpace(c.function.consumer+" "+fmt.Sprintf(format, args...))
	slog.Info("violation: " + violation)
	c.run.violations = append(c.run.violations, violation)
}

// resultsOf has the results that the steps give for an upload. Their number depends on the content.
func resultsOf(upload uploadID, steps ...string) []string {
	var results []string
	if slices.Contains(steps, firstStep) {
		results = append(results, upload.key+".out", commonResult)
		if upload.content != "A" {
			results = append(results, upload.key+"."+upload.content)
		}
	}
	if slices.Contains(steps, lastStep) {
		results = append(results, upload.key+".last")
	}
	return results
}

// bodyOf is the same for two uploads of the same content, so that a result's ETag does not tell them apart.
func (r *run) bodyOf(upload uploadID, result string) string {
	if strings.Contains(r.large, upload.content) && (result == commonResult || strings.HasSuffix(result, ".out")) {
		return strings.Repeat(upload.content, smallPart+1)
	}
	return upload.content
}

func (c *consumer) codeOf(step string) code {
	process := func(ctx context.Context, obj object.Object, out object.Output) error {
		content, err := io.ReadAll(obj.Body)
		if err != nil {
			return err
		}
		id := uploadID{obj.Key, obj.Version, string(content)}
		return c.watch(ctx, &codeCall{step, id}, func() error {
			options := object.Options{Metadata: map[string]string{"upload": id.label()}}
			for _, key := range resultsOf(id, step) {
				if err := object.Copy(ctx, out, key, strings.NewReader(c.run.bodyOf(id, key)), options); err != nil {
					return err
				}
				if c.run.failsOn(id) {
					return errors.New("bad row")
				}
			}
			return nil
		})
	}
	onDelete := func(ctx context.Context, obj object.Object) error {
		return c.watch(ctx, &codeCall{step, uploadID{key: obj.Key}}, func() error {
			c.pause(100*time.Millisecond, obj.Key)
			return nil
		})
	}
	return plainCode(process, Hooks{OnDelete: onDelete})
}

func (r *run) failsOn(upload uploadID) bool {
	return r.outage == codeFails && !r.mended && upload.content == failingContent
}

// label stands in a result's metadata, to say who wrote it.
func (u uploadID) label() string {
	return fmt.Sprintf("%d/%s/%s", slices.Index(simulatedKeys, u.key), u.version, u.content)
}

// watch runs the code's work, and notes the call.
func (c *consumer) watch(ctx context.Context, call *codeCall, work func() error) error {
	box := sandboxOf(ctx)
	if box.crashed.Load() {
		return errCrashed
	}
	c.begin(box, call)
	err := work()
	defer c.run.lock()()
	delete(c.underWay, call)
	c.finished[*call] = c.finished[*call] || err == nil && !box.crashed.Load()
	return err
}

func (c *consumer) begin(box *sandbox, call *codeCall) {
	defer c.run.lock()()
	id, mirror := call.upload, c.run.mirror
	slog.Info("code", "call", fmt.Sprint(*call), "request", box.requestID)
	for other, otherBox := range c.underWay {
		// Without versioning, a newer upload of the same content takes over from a try that is running.
		clash := mirror && other.upload.key == id.key || other.upload == id && id.version != ""
		if clash && !otherBox.crashed.Load() {
			c.violate(oneAtATime, "%v began while %v was running", *call, *other)
		}
	}
	c.underWay[call] = box
	c.lastCalls[[2]string{call.step, id.key}] = id

	isOpen := slices.Contains(slices.Collect(maps.Values(c.open)), id)
	// Without versioning, two uploads of the same content look alike, and one may be under way while the other ends.
	overlapped := id.version == "" && box.started.Before(c.lastDelivery[id])
	cameBack := c.run.restored[id.key] && (mirror || id.version == "")
	// A try can finish and not count, if its upload is found replaced. A later version with its bytes makes it readable again.
	cameBack = cameBack || id.version == "" && slices.ContainsFunc(c.run.uploads, func(u *simulatedUpload) bool {
		return !u.covered && u.id.version != "" && u.id.key == id.key && u.id.content == id.content
	})
	if id.content != "" && c.finished[*call] && !isOpen && !overlapped && !cameBack {
		c.violate(doneOnce, "%v ran after its event was acknowledged", *call)
	}
}

func (c *consumer) noteDelivery(upload event.Upload) {
	c.mu.Lock()
	gaveUp := slices.ContainsFunc(c.failures, func(e event.Event) bool { return e.Uploads[0].Sequencer == upload.Sequencer })
	c.mu.Unlock()
	defer c.run.lock()()
	if id, isOpen := c.open[upload.Sequencer]; isOpen && !gaveUp {
		delete(c.open, upload.Sequencer)
		c.lastDelivery[id] = time.Now()
	}
}

// current is the upload that the key holds, or nil.
func (r *run) current(key string) *simulatedUpload {
	stored := r.bucket.s3.objects(worldInput)[key]
	if i := slices.IndexFunc(r.uploads, func(u *simulatedUpload) bool { return u.stored == stored }); i >= 0 {
		return r.uploads[i]
	}
	return nil
}

// writers has, for each of the consumer's results, the label of the upload that wrote it.
func (c *consumer) writers() map[string]string {
	writers := map[string]string{}
	for key, stored := range c.s3.objects(worldOutput) {
		if key, ours := strings.CutPrefix(key, c.function.outputPrefix); ours {
			writers[key] = stored.Metadata["X-Amz-Meta-Upload"]
		}
	}
	return writers
}

func (c *consumer) hasFinished(upload uploadID) bool {
	return !slices.ContainsFunc(c.steps, func(step string) bool { return !c.finished[codeCall{step, upload}] })
}

// judgeFailures allows in the failure queue only what the outage explains.
func (r *run) judgeFailures() {
	for _, c := range r.consumers {
		for _, message := range c.failures {
			failed := message.Uploads[0]
			// A deletion may bring an older version back, and then does that one's work.
			metOutage := slices.ContainsFunc(r.uploads, func(u *simulatedUpload) bool {
				return r.failsOn(u.id) && u.Key == failed.Key && (u.ETag == failed.ETag || failed.Deleted)
			})
			if !metOutage && !r.ranOutOfRetries(message) && (r.outage != deletionsRefused || r.mended) {
				c.violate(noBlame, "the failure queue has event %q of %q: %s", failed.Sequencer, failed.Key, message.Error)
			}
		}
	}
}

// ranOutOfRetries reports whether AWS gave up on an event that crashed the function, in a run that has had all its
// setbacks. The guarantees allow that, as one more retry may have gone on waiting for a lease or after a 404.
func (r *run) ranOutOfRetries(failed event.Event) bool {
	hadEvent := func(payload string) bool { return strings.Contains(payload, `"`+failed.Uploads[0].Sequencer+`"`) }
	hasNoCause := failed.Error == "" || failed.Error == "RetriesExhausted"
	return hasNoCause && len(r.setbacksAt) == 2 && slices.ContainsFunc(r.crashed, hadEvent)
}

// judge holds what is left, once all is mended, to the guarantees.
func (r *run) judge() {
	r.judgeFailures()
	for _, c := range r.consumers {
		if !r.mirror {
			c.judgeUploads()
			continue
		}
		for _, key := range simulatedKeys {
			if got, want := c.mirrorOf(key); !maps.Equal(got, want) {
				c.violate(followsBucket, "the results are those of %v, and should be those of %v", got, want)
			}
			if r.current(key) != nil && c.writers()[commonResult] == "" {
				c.violate(followsBucket, "the result that all objects give was removed")
			}
			c.judgeLastCalls(key)
		}
	}
}

// judgeUploads goes by the uploads that could be read all along. Any other may or may not have been processed.
func (c *consumer) judgeUploads() {
	r, writers, bodies := c.run, c.writers(), c.results()
	for _, upload := range r.uploads {
		if upload.covered && (upload.Version == "" || !slices.Contains(c.s3.versions(worldInput, upload.Key), upload.stored)) {
			continue
		}
		if !c.hasFinished(upload.id) {
			c.violate(reachesCode, "%v was never processed to the end", upload.id)
			continue
		}
		for _, key := range resultsOf(upload.id, c.steps...) {
			mayStay := func(writer *simulatedUpload) bool {
				isTie := upload.Time.Sub(writer.Time) < time.Second && r.isOrderedToTheSecond(upload, key)
				isWhole := bodies[c.function.outputPrefix+key] == r.bodyOf(writer.id, key)
				return writer.id.label() == writers[key] && isWhole && (isTie || !writer.Time.Before(upload.Time))
			}
			if !slices.ContainsFunc(r.uploads, mayStay) {
				c.violate(newestWins, "%q is that of %q, and not of %q or a newer upload", key, writers[key], upload.id.label())
			}
		}
	}
}

// isOrderedToTheSecond reports whether only a time in whole seconds says that a result is the upload's.
func (r *run) isOrderedToTheSecond(upload *simulatedUpload, result string) bool {
	isRival := func(other *simulatedUpload) bool {
		return other.Key != upload.Key && other.Time.Sub(upload.Time).Abs() < time.Second
	}
	hasRival := r.inWholeSeconds && result == commonResult && slices.ContainsFunc(r.uploads, isRival)
	// A listing names an upload by its ETag, so its event may stand for a later one of the same content.
	isListed := func(other *simulatedUpload) bool {
		return other.listed && other.Key == upload.Key && other.ETag == upload.ETag
	}
	return hasRival || upload.covered && slices.ContainsFunc(r.uploads, isListed)
}

// mirrorOf has who wrote each of a key's results, and who should have. It leaves out the common result, which
// is never removed once two objects have given it.
func (c *consumer) mirrorOf(key string) (got, want map[string]string) {
	got, want = c.writers(), map[string]string{}
	maps.DeleteFunc(got, func(result, _ string) bool { return !strings.HasPrefix(result, key+".") })
	if current := c.run.current(key); current != nil {
		for _, result := range resultsOf(current.id, c.steps...) {
			want[result] = current.id.label()
		}
	}
	delete(want, commonResult)
	return got, want
}

// judgeLastCalls wants Process of the current upload to have the last word in each step, or OnDelete if there is none.
func (c *consumer) judgeLastCalls(key string) {
	want, current := uploadID{key: key}, c.run.current(key)
	if current != nil {
		want = current.id
	}
	for _, step := range c.steps {
		if got, called := c.lastCalls[[2]string{step, key}]; got != want && (called || current != nil) {
			c.violate(lastWord, "the last call of step %s was for %v, and the key holds %v", step, got, want)
		}
	}
}
