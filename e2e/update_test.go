//go:build e2e

package e2e

import "testing"

func TestADeployedProjectMovesFromDirectToSQS(t *testing.T) {
	t.Parallel()
	c := startCloud(t)
	p := c.newProject("--retries", "0")
	cure := failBadKeys(t, p, "functions/process/process.go")
	before := c.deploy(p)
	input, output := before["InputBucket"], before["OutputBucket"]
	c.put(input, "earlier", "abc")
	c.put(input, "bad", "abc")
	c.await(output, "earlier.json")
	c.awaitMessage(before["FailureQueueUrl"])

	p.S3lambda(0, "update", "--pattern", "sqs")
	after := c.deploy(p)

	for _, name := range []string{"InputBucket", "OutputBucket", "FailureQueueUrl"} {
		if after[name] != before[name] {
			t.Errorf("%s was replaced", name)
		}
	}
	c.await(input, "earlier")
	c.await(output, "earlier.json")
	c.put(input, "later", "abc")
	c.await(output, "later.json")

	t.Log("what the old pattern parked is replayed through the new one")
	cure()
	expect(t, p.S3lambda(0, "redrive", "--yes"), "1 replayed.")
	c.await(output, "bad.json")
}
