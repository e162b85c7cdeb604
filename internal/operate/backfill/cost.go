package backfill

import (
	"cmp"
	"slices"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/patterns"
)

// Cost is in US dollars at list prices, for one try at each object and one result from each function.
type Cost struct {
	// Likely takes each function to need a second, and AtTimeout its whole timeout.
	Likely    float64 `json:"at_one_second"`
	AtTimeout float64 `json:"at_timeout"`
}

// costOfOne is the cost of sending one object to a consumer.
func costOfOne(consumer *deployed.Consumer) Cost {
	pipeline := consumer.Pipeline
	var fixed, perSecond, atTimeout float64
	for _, function := range consumer.Functions {
		const lambdasMemoryMB = 128
		memoryMB, _ := function.Get("MemorySize").Number(lambdasMemoryMB)
		compute := patterns.LambdaComputeX86
		if slices.Contains(function.Get("Architectures").Texts(), string(settings.ARM64)) {
			compute = patterns.LambdaCompute
		}
		perSecond += compute.Of(memoryMB / 1024)
		atTimeout += compute.Of(memoryMB / 1024 * function.Timeout().Seconds())

		// An object from a listing is first asked for its version, and then read.
		fixed += patterns.LambdaRequest.Of(1) + patterns.S3Get.Of(2)
		fixed += patterns.LedgerWrite.Of(patterns.LedgerUnitsPerObject)
		if consumer.OutputBucket != "" {
			fixed += patterns.S3Put.Of(1)
		}
	}
	if pipeline.Pattern.Queued() {
		// It is sent, received and deleted.
		fixed += patterns.SQSRequest.Of(3)
	}
	if pipeline.Pattern.HasSteps() {
		fixed += patterns.StateTransition.Of(transitions(pipeline))
	}
	if job := glueStep(pipeline); job != nil {
		workers, _ := job.Get("NumberOfWorkers").Number(2)
		timeout, _ := job.Get("Timeout").Number(1)
		size := settings.Glue{Workers: int(workers), WorkerType: cmp.Or(job.Get("WorkerType").Text(), "G.1X")}
		perHour := patterns.GlueWorkerHour.Of(float64(size.DPUs()))
		perSecond += perHour * shortestGlueRun.Hours()
		atTimeout += perHour * (time.Duration(timeout) * time.Minute).Hours()
	}
	return Cost{Likely: fixed + perSecond, AtTimeout: fixed + atTimeout}
}

// transitions counts those of one execution. A step with no function of its own is wrapped in four more states.
func transitions(pipeline *deployed.Pipeline) float64 {
	goSteps := len(pipeline.Functions)
	return float64(2 + 2*goSteps + 5*(len(pipeline.Steps)-goSteps))
}
