package handler

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/functions/object"
	"github.com/s3lambda/s3lambda/functions/process"
)

func (w *world) deploy(build string, process object.Processor) {
	w.function.build = build
	w.function.code = plainCode(process, Hooks{})
}

func (w *world) expectError(err error, want string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestAnOrdinaryObjectTakesTwoLedgerCallsAndItsRepeatOne(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		w.function.outputPrefix = "done/"
		upload := w.upload("a b+c%é.txt", "first")
		w.upload("a b+c%é.txt", "second")

		w.check(w.send(upload))
		w.expect("calls", w.table.Calls(), 2)
		w.check(w.send(upload))
		w.expect("calls", w.table.Calls(), 3)

		w.expect("results", w.results(), map[string]string{"done/a b+c%é.txt": "first"})
		w.expect("outcomes", w.outcomes(upload.Key), "processed duplicate")
		record := w.record(upload.Key)
		w.expect("record", []any{record.State, record.Builds, record.Results[0].Key}, "[done map[:build-1] done/a b+c%é.txt]")
	})
}

func TestAReplayReplacesItsOwnResults(t *testing.T) {
	wrong := func(ctx context.Context, _ object.Object, out object.Output) error {
		return errors.Join(putText(ctx, out, "k", "wrong"), errors.New("bad row"))
	}
	inWorld(t, wrong, func(w *world) {
		upload := w.upload("k", "right")
		w.deliverDirect(upload)
		w.running.Wait()
		// The failure is on record long after its message has expired.
		time.Sleep(30 * 24 * time.Hour)
		record := w.record("k")
		w.expect("record", []any{record.ErrorAt(time.Now()), record.TryCount, record.Expires.IsZero()}, "[bad row 3 true]")

		w.deploy("build-2", copyContent)
		w.check(w.send(w.failures[0].Uploads...))

		w.expect("results", w.results(), "map[k:right]")
	})
}

func TestARepeatWaitsForTheDeliveryThatIsAtWork(t *testing.T) {
	calls := 0
	slow := func(context.Context, object.Object, object.Output) error {
		calls++
		time.Sleep(10 * time.Second)
		return nil
	}
	inWorld(t, slow, func(w *world) {
		upload := w.upload("k", "")
		w.deliverDirect(upload)
		time.Sleep(time.Second)
		w.deliverDirect(upload)
		w.running.Wait()

		w.expect("calls", calls, 1)
		w.expect("outcomes", w.outcomes("k"), "processed duplicate")
	})
}

func TestARetryDoesNotWaitForTheClaimOfItsOwnCrash(t *testing.T) {
	crashes := 1
	crashOnce := func(ctx context.Context, _ object.Object, _ object.Output) error {
		if crashes--; crashes == 0 {
			sandboxOf(ctx).crash()
		}
		return nil
	}
	inWorld(t, crashOnce, func(w *world) {
		w.timeout = contract.MaxTimeout
		started := time.Now()
		w.deliverDirect(w.upload("k", ""))
		w.running.Wait()

		w.expect("minutes", int(time.Since(started).Minutes()), 1)
		w.expect("the first try", w.record("k").Tries[0].Error, ledger.Stopped)
	})
}

func TestTheThirdUploadFinishingBetweenTheSecondsLookAndWriteStays(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		w.check(w.send(w.upload("k", "A")))
		second := w.upload("k", "B")
		stalled := false
		w.before = func(_ *sandbox, call string) {
			if call == "PUT /output/k if-match" && !stalled {
				stalled = true
				w.deliverDirect(w.upload("k", "A"))
				time.Sleep(5 * time.Second)
			}
		}
		w.check(w.send(second))
		w.running.Wait()

		w.expect("results", w.results(), "map[k:A]")
		w.expect("outcomes", w.outcomes("k"), "processed processed processed")
	})
}

// storeReleasedResult writes a result as the released handler did.
func (w *world) storeReleasedResult(key, content string, from event.Upload) {
	_, err := w.s3.PutObject(worldOutput, key, map[string]string{
		"Last-Modified":               time.Now().UTC().Format(http.TimeFormat),
		"X-Amz-Meta-Source-Object":    fmt.Sprintf("%x", sha256.Sum256([]byte(from.Bucket+"/"+from.Key))),
		"X-Amz-Meta-Source-Sequencer": from.Sequencer,
		"X-Amz-Meta-Source-Content":   from.Version + ":" + from.ETag,
	}, strings.NewReader(content), int64(len(content)), nil)
	w.check(err)
}

func TestResultsAndFailedEventsFromBeforeTheLedgerKeepTheirOrder(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		failed := w.upload("k", "old")
		newer := w.upload("k", "new")
		w.storeReleasedResult("k", "new, with a bug", newer)

		w.check(w.send(failed))
		w.expect("after the old event", w.results(), "map[k:new, with a bug]")
		w.expect("outcomes", w.outcomes("k"), "superseded")
		w.check(w.send(listed(newer)))
		w.expect("after a backfill", w.results(), "map[k:new]")
	})
	inWorld(t, copyContent, func(w *world) {
		failed := w.upload("k", "old")
		time.Sleep(time.Minute)
		w.storeReleasedResult("k", "of another object", w.upload("other", ""))

		w.check(w.send(failed))
		w.expect("results", w.results(), "map[k:of another object]")
	})
}

func TestABackfillRepeatsNothingUnlessAskedAndThenOnce(t *testing.T) {
	for _, versioned := range []bool{true, false} {
		inWorld(t, copyContent, func(w *world) {
			if !versioned {
				w.withoutVersioning()
			}
			live, missed := w.upload("live", "1"), w.upload("missed", "2")
			time.Sleep(time.Minute)
			w.check(w.send(live, listed(live), listed(missed), listed(missed), missed))
			w.expect("live", w.outcomes("live"), "processed duplicate")
			w.expect("missed", w.outcomes("missed"), "processed duplicate duplicate")

			w.deploy("build-2", func(ctx context.Context, obj object.Object, out object.Output) error {
				return putText(ctx, out, obj.Key, "fixed")
			})
			w.expect("outdated", w.record("live").Outdated("build-2"), true)
			redo := listed(live)
			redo.Redo = time.Now()
			w.check(w.send(redo, redo, live))

			w.expect("live", w.outcomes("live"), "processed duplicate processed duplicate duplicate")
			w.expect("results", w.results(), "map[live:fixed missed:2]")
			w.expect("outdated", w.record("live").Outdated("build-2"), false)
		})
	}
}

func TestABackfillNeverReplacesTheResultOfANewerUpload(t *testing.T) {
	for _, versioned := range []bool{true, false} {
		inWorld(t, copyContent, func(w *world) {
			if !versioned {
				w.withoutVersioning()
			}
			old := listed(w.upload("k", "old"))
			w.after = func(_ *sandbox, call string) {
				if strings.HasPrefix(call, "GET /input/k") {
					w.after = nil
					w.check(w.send(w.upload("k", "new")))
				}
			}
			w.check(w.send(old, old))

			w.expect("results", w.results(), "map[k:new]")
			w.expect("outcomes", strings.Fields(w.outcomes("k"))[:2], "[processed superseded]")
		})
	}
}

func TestAnObjectThatIsGoneIsRecordedButAnAccessErrorFails(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		gone, denied := w.upload("gone", "x"), w.upload("denied", "x")
		w.remove("gone", gone.Version)
		w.answer = func(reply http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/input/denied" {
				reply.WriteHeader(http.StatusForbidden)
			}
			return r.URL.Path == "/input/denied"
		}

		time.Sleep(16 * time.Minute)
		w.check(w.send(gone))
		w.expectError(w.send(denied), "403")
		w.expect("states", []any{w.record("gone").State, w.record("denied").State}, "[gone failed]")
	})
}

func TestWhatIsNoUploadIsSkipped(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		w.function.filter = contract.Filter{Prefixes: []string{"in/"}}
		w.check(w.send(w.upload("in/", ""), w.upload("elsewhere", "x"), w.remove("in/deleted", "")))
		tagging := strings.Replace(string(event.Notification(w.upload("in/tagged", "x"))), "ObjectCreated", "ObjectTagging", 1)
		for _, payload := range []string{tagging, `{"Service":"Amazon S3","Event":"s3:TestEvent"}`} {
			_, err := w.invoke(w.function, "id", []byte(payload))
			w.check(err)
		}

		for _, key := range []string{"in/", "elsewhere", "in/deleted", "in/tagged"} {
			w.expect(key, w.outcomes(key), "skipped")
		}
		w.expect("ledger calls", w.table.Calls(), 0)
		_, err := w.invoke(w.function, "id", []byte(`{}`))
		w.expectError(err, "not an S3 event")
	})
}

func TestSkippingIsDoneWithAReason(t *testing.T) {
	skip := func(context.Context, object.Object, object.Output) error { return object.Skip("no rows") }
	inWorld(t, skip, func(w *world) {
		upload := w.upload("k", "")
		w.check(w.send(upload, upload))

		w.expect("outcomes", w.outcomes("k"), "skipped duplicate")
		w.expect("reason", w.record("k").Reason, "no rows")
	})
}

func TestAPermanentErrorGoesToTheFailureQueueAtOnceInEveryPattern(t *testing.T) {
	for _, pattern := range []string{"direct", "sqs", "stepfunctions"} {
		malformed := func(context.Context, object.Object, object.Output) error {
			return fmt.Errorf("parse: %w", object.Permanent(errors.New("line 3")))
		}
		inWorld(t, malformed, func(w *world) {
			upload := w.upload("k", "x")
			simulation{pattern: pattern}.deliver(w, upload)
			w.running.Wait()

			w.expect(pattern, w.outcomes("k"), "failed")
			w.expect("failure queue", w.failedKeys(), "[k]")
			w.expect("the same upload", w.failures[0].Uploads[0].Sequencer, upload.Sequencer)
			if pattern != "stepfunctions" {
				w.expect("its error", w.failures[0].Error, "parse: line 3")
			}
		})
	}
}

func TestTheSampleFailsAtOnceOnAKeyWithNoRoomForItsSuffix(t *testing.T) {
	inWorld(t, process.Process, func(w *world) {
		longest, tooLong := strings.Repeat("é", 509)+"k", strings.Repeat("é", 512)
		w.check(w.send(w.upload(longest, "x"), w.upload(tooLong, "x")))

		w.expect("results", len(w.results()), 1)
		w.expectError(errors.New(w.failures[0].Error), "its key has 1029 bytes, and S3 allows 1024")
		w.expect("record", w.record(tooLong).State, ledger.Failed)
	})
}

func TestADroppedReadErrorFailsTheObjectAndNothingIsStored(t *testing.T) {
	countRows := func(ctx context.Context, obj object.Object, out object.Output) error {
		body, err := obj.Unpacked()
		if err != nil {
			return err
		}
		rows := 0
		for scanner := bufio.NewScanner(body); scanner.Scan(); {
			rows++
		}
		_ = putText(ctx, out, obj.Key, fmt.Sprint(rows))
		return nil
	}
	rows := strings.Repeat("row\n", 10000)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, rows)
	_ = packer.Close()

	inWorld(t, countRows, func(w *world) {
		w.answer = func(reply http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/input/cut" {
				reply.Header().Set("Content-Length", fmt.Sprint(len(rows)))
				fmt.Fprint(reply, rows[:3457*4])
			}
			return r.URL.Path == "/input/cut"
		}
		w.expectError(w.send(w.upload("cut", rows)), "the download broke off")
		w.check(w.send(w.upload("packed", packed.String(), "Content-Encoding", "gzip")))
		w.check(w.send(w.upload("corrupt", packed.String()[:packed.Len()-20], "Content-Encoding", "gzip")))

		w.expect("results", w.results(), "map[packed:10000]")
		w.expect("failure queue", w.failedKeys(), "[corrupt]")
	})
}

func TestALostResultFailsTheObjectEvenIfTheErrorIsDropped(t *testing.T) {
	twice := func(ctx context.Context, _ object.Object, out object.Output) error {
		_ = putText(ctx, out, "k", "1")
		_ = putText(ctx, out, "k", "2")
		return nil
	}
	for bucket, want := range map[string]string{"missing": "NoSuchBucket", worldOutput: "written twice"} {
		inWorld(t, twice, func(w *world) {
			w.function.outputBucket = bucket
			w.expectError(w.send(w.upload("k", "")), want)
		})
	}
}

func TestAbandonedWorkCannotWrite(t *testing.T) {
	lateErr := make(chan error, 1)
	hang := func(_ context.Context, _ object.Object, out object.Output) error {
		time.Sleep(28500 * time.Millisecond)
		lateErr <- putText(context.Background(), out, "late", "x")
		return nil
	}
	inWorld(t, hang, func(w *world) {
		w.expectError(w.send(w.upload("k", "")), "about to time out")
		w.expect("abandoned", abandoned.Load(), 1)
		time.Sleep(time.Second)

		w.expectError(<-lateErr, "about to time out")
		w.expect("results", w.results(), "map[]")
	})
}

func TestALargeResultIsStreamedAndHalfOfOneIsNeverVisible(t *testing.T) {
	size := int(2*partSize + 5)
	options := object.Options{
		ContentType:  "text/csv",
		CacheControl: "max-age=60",
		Metadata:     map[string]string{"rows": "3"},
		Tags:         map[string]string{"a b": "c+d"},
	}
	stream := func(ctx context.Context, obj object.Object, out object.Output) error {
		content, _ := io.ReadAll(obj.Body)
		return object.Write(ctx, out, "k", options, func(w io.Writer) error {
			if _, err := w.Write(bytes.Repeat(content[:1], size)); err != nil || string(content) != "fails" {
				return err
			}
			return errors.New("bad row")
		})
	}
	inWorld(t, stream, func(w *world) {
		w.expectError(w.send(w.upload("k", "fails")), "bad row")
		w.expect("results", len(w.results()), 0)
		w.check(w.send(w.upload("k", "1")))
		older, newer := w.upload("k", "2"), w.upload("k", "3")
		w.check(w.send(newer, older))

		w.expect("the newest stays", w.results()["k"] == strings.Repeat("3", size), true)
		stored, err := w.s3.HeadObject(worldOutput, "k")
		w.check(err)
		var headers []string
		for _, name := range []string{"Content-Type", "Cache-Control", "X-Amz-Meta-Rows", "X-Amz-Tagging"} {
			headers = append(headers, stored.Metadata[name])
		}
		w.expect("options", headers, "[text/csv max-age=60 3 a%20b=c%2Bd]")
		unfinished := w.serveS3(httptest.NewRequest(http.MethodGet, "/output?uploads", nil))
		w.expect("parts left behind", strings.Contains(unfinished.Body.String(), "<UploadId>"), false)
	})
}

func TestTenThousandResultsFitTheLedger(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		record := &ledger.Record{Summary: ledger.Summary{Upload: w.upload("k", "")}}
		for i := range 10000 {
			record.Results = append(record.Results, ledger.Result{Key: fmt.Sprintf("%01024d", i)})
		}
		w.check(w.ledger().Update(t.Context(), &ledger.Record{}, func(ledger.Record) ledger.Record { return *record }))

		keys, err := w.ledger().OwnResults(t.Context(), w.record("k"))
		w.check(err)
		w.expect("results", len(keys), 10000)
	})
}

func TestTheObjectHasItsHeadersAndRandomAccessReadsOnlyWhatItNeeds(t *testing.T) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, size := range map[string]int{"large": 6 * blockSize, "small": 3} {
		entry, _ := writer.CreateHeader(&zip.FileHeader{Name: name})
		fmt.Fprint(entry, strings.Repeat("x", size))
	}
	_ = writer.Close()

	var seen object.Object
	unzipSmall := func(ctx context.Context, obj object.Object, out object.Output) error {
		seen = obj
		content, err := obj.RandomAccess()
		if err != nil {
			return err
		}
		entries, err := zip.NewReader(content, content.Size())
		if err != nil {
			return err
		}
		small, err := entries.Open("small")
		if err != nil {
			return err
		}
		return object.Copy(ctx, out, "small", small, object.Options{})
	}
	inWorld(t, unzipSmall, func(w *world) {
		ranges := 0
		w.answer = func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Range") != "" {
				ranges++
			}
			return false
		}
		upload := w.upload("a.zip", archive.String(), "X-Amz-Meta-Owner", "ann")
		w.check(w.send(upload))

		w.expect("results", w.results(), "map[small:xxx]")
		w.expect("few ranges", ranges > 0 && ranges <= 3, true)
		w.expect("ETag", seen.ETag, upload.ETag)
		w.expect("metadata", seen.Metadata, "map[owner:ann]")
		w.expect("upload time", seen.Uploaded.Unix(), upload.Time.Unix())
	})
}

func TestTheUsersLogLinesAndPanicsNameTheirObjectInABatch(t *testing.T) {
	chatty := func(ctx context.Context, obj object.Object, _ object.Output) error {
		time.Sleep(time.Second)
		slog.InfoContext(ctx, "with a context: "+obj.Key)
		done := make(chan bool)
		go func() {
			log.Print("from a goroutine: " + obj.Key)
			close(done)
		}()
		<-done
		panic("oops: " + obj.Key)
	}
	t.Setenv("GODEBUG", tracebackLabels)
	inWorld(t, chatty, func(w *world) {
		batch := event.Batch(event.Notification(w.upload("a", "")), event.Notification(w.upload("b", "")))
		_, err := w.invoke(w.function, "id", batch)
		w.check(err)

		for _, key := range []string{"a", "b"} {
			for _, message := range []string{"with a context: ", "from a goroutine: ", "oops: "} {
				_, rest, _ := strings.Cut(w.log.String(), `"`+message+key+`"`)
				line, _, _ := strings.Cut(rest, "\n")
				w.expect(message+key, strings.Contains(line, `"key":"`+key+`"`), true)
			}
		}
	})
}

func TestOnStartRunsUntilItHasSucceededOnce(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		starts := 0
		w.function.code = plainCode(copyContent, Hooks{OnStart: func(context.Context) error {
			if starts++; starts == 1 {
				return errors.New("no secret")
			}
			return nil
		}})

		w.expectError(w.send(w.upload("a", "")), "OnStart: no secret")
		w.check(w.send(w.upload("b", ""), w.upload("c", "")))
		w.expect("starts", starts, 2)
	})
}

func TestBatchOperationsRequestsOfBothSchemas(t *testing.T) {
	const v1 = `{"invocationSchemaVersion":"1.0","invocationId":"call","job":{"id":"job"},
		"tasks":[{"taskId":"task","s3Key":%q,"s3VersionId":null,"s3BucketArn":"arn:aws:s3:::input"}]}`
	const v2 = `{"invocationSchemaVersion":"2.0","invocationId":"call","job":{"id":"job","userArguments":{"redo":%q}},
		"tasks":[{"taskId":"task","s3Key":"a+b%%2Bc","s3VersionId":%q,"s3Bucket":"input"}]}`
	choosy := func(ctx context.Context, obj object.Object, out object.Output) error {
		switch obj.Key {
		case "malformed":
			return object.Permanent(errors.New("line 3"))
		case "flaky":
			return errors.New("try later")
		}
		return copyContent(ctx, obj, out)
	}
	inWorld(t, choosy, func(w *world) {
		old, current := w.upload("a b+c", "old"), w.upload("a b+c", "new")
		w.upload("malformed", "")
		w.upload("flaky", "")
		for _, step := range [][2]string{
			{fmt.Sprintf(v1, "a+b%2Bc"), "1.0 call [{task Succeeded processed}]"},
			{fmt.Sprintf(v2, "", current.Version), "2.0 call [{task Succeeded duplicate}]"},
			{fmt.Sprintf(v2, "2026-01-31T12:00:00Z", current.Version), "2.0 call [{task Succeeded processed}]"},
			{fmt.Sprintf(v2, "", old.Version), "2.0 call [{task Succeeded superseded}]"},
			{fmt.Sprintf(v1, "missing"), "1.0 call [{task Succeeded gone}]"},
			{fmt.Sprintf(v1, "malformed"), "1.0 call [{task PermanentFailure line 3}]"},
			{fmt.Sprintf(v1, "flaky"), "1.0 call [{task TemporaryFailure try later}]"},
		} {
			response, err := w.invoke(w.function, w.newID(), []byte(step[0]))
			w.check(err)
			got := response.(events.S3BatchJobResponse)
			w.expect("response", fmt.Sprintf("%s %s %v", got.InvocationSchemaVersion, got.InvocationID, got.Results), step[1])
		}
		w.expect("results", w.results(), "map[a b+c:new]")
	})
}

func TestTheObjectsFileIsWholeAndIsRemovedAfterTheTry(t *testing.T) {
	var name string
	inWorld(t, func(ctx context.Context, obj object.Object, out object.Output) error {
		_, _ = obj.Body.Read(make([]byte, 2))
		file, err := obj.File()
		if err != nil {
			return err
		}
		name = file.Name()
		return out.Put(ctx, "copy", file, "")
	}, func(w *world) {
		w.check(w.send(w.upload("../$(a)/b.tar.gz", "abc")))

		_, err := os.Stat(name)
		w.expect("results", w.results(), "map[copy:abc]")
		w.expect("it is gone", errors.Is(err, fs.ErrNotExist), true)
		w.expect("its name", regexp.MustCompile(`^object-\d+\.tar\.gz$`).MatchString(filepath.Base(name)), true)
	})
}
