//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestOneConsumerFailsWhileTwoSucceed(t *testing.T) {
	t.Parallel()
	c := startCloud(t)
	p := c.newProject(append([]string{"--pattern", "sns", "--consumer", "one", "--consumer", "two", "--consumer", "import"}, failFast["sqs"]...)...)
	cure := failBadKeys(t, p, "functions/process/import/process.go")
	stack := c.deploy(p)
	output := stack["OutputBucket"]

	c.put(stack["InputBucket"], "bad.csv", "abc")

	c.await(output, "one/bad.csv.json")
	c.await(output, "two/bad.csv.json")
	parked := c.awaitMessage(stack["FailureQueueUrlImport"])
	others := c.depth(stack["FailureQueueUrlOne"]) + c.depth(stack["FailureQueueUrlTwo"]) + c.depth(stack["FailureQueueUrl"])
	if got := c.keys(output); !strings.Contains(parked, "bad.csv") || others != 0 || !slices.Equal(got, []string{"one/bad.csv.json", "two/bad.csv.json"}) {
		t.Errorf("wrote %q, parked %s, and %d elsewhere", got, parked, others)
	}

	expect(t, p.S3lambda(0, "status"), "Sns/import/Failures holds 1 parked event")
	cure()
	expect(t, p.S3lambda(0, "redrive", "--yes"), "1 replayed.")
	c.await(output, "import/bad.csv.json")
}
