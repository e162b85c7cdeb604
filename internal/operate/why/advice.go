package why

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/ledger"
)

// recent is how long after an upload its event may well still be on its way.
const recent = 5 * time.Minute

func (e *explainer) advise(reports []PipelineReport) []Advice {
	all := []Advice{}
	for _, report := range reports {
		for _, advice := range slices.Concat(report.remedies, e.adviseOn(report), e.adviseOnPanic(report)) {
			if !slices.ContainsFunc(all, func(a Advice) bool { return a.Command == advice.Command }) {
				all = append(all, advice)
			}
		}
	}
	isKnown := slices.ContainsFunc(reports, func(a PipelineReport) bool {
		return a.Object != nil || len(a.Uploads) > 0 || a.FailedEvent != nil
	})
	isTaken := slices.ContainsFunc(reports, func(a PipelineReport) bool { return a.Taken })
	isFolder := slices.ContainsFunc(reports, func(a PipelineReport) bool { return e.isFolder(a.Object) })
	isResult := slices.ContainsFunc(reports, func(a PipelineReport) bool { return a.isResult })
	decoded, err := url.QueryUnescape(strings.TrimPrefix(e.key, "/"))
	switch {
	case !isKnown && err == nil && decoded != e.key && decoded != "" && !strings.Contains(decoded, "\x00"):
		all = append(all, e.whyAdvice("If you copied the key from an event or a URL", decoded))
	case !isTaken && !isFolder && !isResult:
		const when = "To have a pipeline take such keys, change its --prefix, --suffix, --match or --exclude"
		all = append(all, Advice{when, "s3lambda update --help"})
	}
	return all
}

// onPipeline is advice to run a command on one pipeline.
func (e *explainer) onPipeline(report PipelineReport, when string, words ...string) Advice {
	if len(e.stack.AllPipelines) > 1 {
		words = append(words, "--pipeline", report.Pipeline)
	}
	return e.stackAdvice(when, words...)
}

// onKey is advice to run a command on the key, in one pipeline.
func (e *explainer) onKey(report PipelineReport, when string, words ...string) Advice {
	return e.onPipeline(report, when, append(words, "--key", e.key)...)
}

func (e *explainer) adviseOn(report PipelineReport) []Advice {
	switch object := report.Object; {
	case !report.Taken:
		return nil
	case report.State == OnRead:
		return []Advice{e.onKey(report, "To see each read", "logs", "--follow")}
	case report.State == ledger.Running:
		return []Advice{e.onKey(report, "To follow it", "logs", "--follow")}
	case object != nil && object.Archived && report.State != ledger.Done:
		return []Advice{
			e.restoreAdvice("It is archived. To restore it", report.Bucket),
			e.onKey(report, "Once it is restored", "backfill"),
		}
	case report.FailedEvent != nil:
		return []Advice{e.onKey(report, "To replay it, once the function can run", "redrive")}
	case report.State == ledger.Failed && report.stateSource.Outdated && object != nil:
		return []Advice{
			e.onKey(report, "To resume at the step that failed, once it is fixed", "redrive"),
			e.onKey(report, "If the fix was to an earlier step, to start from the first", "backfill", "--outdated"),
		}
	case report.State == ledger.Failed:
		return e.adviseOnFailure(report)
	case object == nil:
		return nil
	case report.State == ledger.Done && report.stateSource.Outdated:
		return []Advice{e.onKey(report, "To process it as the pipeline is deployed now", "backfill", "--outdated")}
	case report.State == ledger.Done:
		return []Advice{e.onKey(report, "To process it again", "backfill", "--force")}
	default:
		return e.adviseOnNeverSeen(report)
	}
}

func (e *explainer) adviseOnNeverSeen(report PipelineReport) []Advice {
	var advice []Advice
	if report.mayHaveFailed && !report.predatesStack {
		const when = "Its event may have failed. To search the whole of the failure queues"
		advice = append(advice, e.onKey(report, when, "redrive", "--dry-run"))
	}
	switch {
	case report.predatesStack:
		return append(advice, e.onKey(report, "To process it", "backfill"))
	case len(report.remedies) > 0:
		return append(advice, e.onKey(report, "Then, if it is still not processed", "backfill"))
	case e.now.Sub(report.Object.LastModified) < recent:
		return append(advice,
			e.onPipeline(report, "It is new, so its event may be on its way", "status", "--wait"),
			e.onKey(report, "If none comes", "backfill"))
	default:
		const when = "It may be from before the ledger or the pipeline, or still queued. To process it"
		return append(advice, e.onKey(report, when, "backfill"))
	}
}

func (e *explainer) adviseOnPanic(report PipelineReport) []Advice {
	if report.panicked.IsZero() {
		return nil
	}
	return []Advice{e.onKey(report, "For the whole stack trace", "logs", "--since", report.panicked.Format(time.RFC3339))}
}

func (e *explainer) adviseOnFailure(report PipelineReport) []Advice {
	tries := report.stateSource.Tries
	hasExpired := len(tries) > 0 && e.now.Sub(tries[len(tries)-1].Started) > contract.FailureRetention
	replay := e.onKey(report, "To replay it from the failure queue, once you have deployed a fix", "redrive")
	switch {
	case len(tries) > 0 && tries[len(tries)-1].RetryAt.After(e.now):
		return []Advice{e.onKey(report, "It has retries left. To try it now, once you have deployed a fix", "backfill")}
	case report.Object == nil && hasExpired:
		return nil
	case report.Object == nil:
		return []Advice{replay}
	case hasExpired:
		const when = "Its message has expired from the failure queue. Once you have deployed a fix"
		return []Advice{e.onKey(report, when, "backfill")}
	default:
		return []Advice{replay, e.onKey(report, "If the failure queue no longer holds it", "backfill")}
	}
}
