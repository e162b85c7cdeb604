package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/s3lambda/s3lambda/functions/internal/upload/uploadtest"
)

func eventFor(t *testing.T, detailType, key, version string) (event objectCreated) {
	text := fmt.Sprintf(`{"version":"0","source":"aws.s3","detail-type":%q,"time":"2026-01-02T03:04:05Z",
		"detail":{"bucket":{"name":"input"},"object":{"key":%q,"size":0,"version-id":%q,"sequencer":"0A"}}}`, detailType, key, version)
	if err := json.Unmarshal([]byte(text), &event); err != nil {
		t.Fatal(err)
	}
	return event
}

func TestTakesTheKeyAsItIsAndReadsItsVersion(t *testing.T) {
	for _, key := range []string{"a b+c.csv", "100%.csv", "%20", "dt=1/é.json"} {
		server, runner := uploadtest.New(t)
		version := server.Upload(key, "first")
		server.Upload(key, "second")

		got, err := handler{runner}.handle(t.Context(), eventFor(t, "Object Created", key, version))

		if err != nil || got != (result{Bucket: "input", Key: key, Version: version}) || server.Results()[key] != "first" {
			t.Errorf("%q: got %v, %v, and wrote %v", key, got, err, server.Results())
		}
	}
}

func TestTellsTheWorkflowOfAFolderMarker(t *testing.T) {
	if got, err := (handler{}).handle(t.Context(), eventFor(t, "Object Created", "in/", "")); err != nil || !got.Folder {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailsOnAnUnknownEvent(t *testing.T) {
	for _, event := range []objectCreated{{}, eventFor(t, "Object Deleted", "a", "")} {
		if _, err := (handler{}).handle(t.Context(), event); err == nil {
			t.Errorf("accepted %v", event)
		}
	}
}
