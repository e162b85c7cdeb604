//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func TestRedriveSurvivesAKillAndNeverLoops(t *testing.T) {
	t.Parallel()
	const parked = 200
	c := startCloud(t)
	p := c.newProject("--pattern", "sqs", "--max-receive-count", "1", "--timeout", "2", "--batch-size", "50", "--batch-window", "1")
	cure := failBadKeys(t, p, "functions/process/process.go")
	stack := c.deploy(p)
	input, failures := stack["InputBucket"], stack["FailureQueueUrl"]
	for i := range parked {
		c.put(input, fmt.Sprint("bad-", i), "abc")
	}
	eventually(t, "all are parked", func() bool { return c.depth(failures) == parked })

	t.Log("with the cause still there, each is replayed once")
	expect(t, p.S3lambda(0, "redrive", "--yes"), "200 replayed")
	eventually(t, "all are parked again", func() bool { return c.depth(failures) == parked && c.depth(stack["QueueUrl"]) == 0 })

	cure()
	must(c.sqs.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &failures, MessageBody: aws.String("a stranger's note")}))
	expect(t, p.S3lambda(2, "redrive"), "add --yes")
	killed := p.Command(p.Binary(), "redrive", "--yes")
	progress := bufio.NewScanner(must(killed.StdoutPipe()))
	check(t, killed.Start())
	for range parked / 4 {
		progress.Scan()
	}
	check(t, killed.Process.Kill())
	if err := killed.Wait(); err == nil || c.depth(failures) < 2 {
		t.Fatal("it was not killed midway")
	}

	expect(t, p.S3lambda(1, "redrive", "--yes"), "a stranger's note", "1 not recognised")
	expect(t, p.S3lambda(0, "status", "--wait"), "Failures holds 1 parked event")
	if written := len(c.keys(stack["OutputBucket"])); written != parked {
		t.Errorf("%d of %d were processed", written, parked)
	}
}
