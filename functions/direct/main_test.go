package main

import (
	"maps"
	"testing"

	"github.com/s3lambda/s3lambda/functions/internal/upload/uploadtest"
)

func TestHandlesEveryRecordAndReportsTheOneThatFailed(t *testing.T) {
	server, runner := uploadtest.New(t)
	server.Upload("a b+c.csv", "1")
	server.Upload("100%.csv", "2")

	err := handler{runner}.handle(t.Context(), []byte(uploadtest.Notification("a+b%2Bc.csv", "missing", "100%25.csv")))

	if got := server.Results(); err == nil || !maps.Equal(got, map[string]string{"a b+c.csv": "1", "100%.csv": "2"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailsOnAnUnknownEvent(t *testing.T) {
	if err := (handler{}).handle(t.Context(), []byte("{}")); err == nil {
		t.Error("no error")
	}
}
