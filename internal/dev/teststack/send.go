package teststack

import (
	"slices"
	"testing"

	"github.com/s3lambda/s3lambda/functions/event"
)

// Sent is an event that a command sent.
type Sent struct {
	// To is the logical id of a function, a queue, a topic or a state machine.
	To   string
	Body string
	event.Event
}

// TakeSent returns what was accepted since the last call.
func (a *Account) TakeSent() []Sent {
	a.lock.Lock()
	defer a.lock.Unlock()
	sent := a.sent
	a.sent = nil
	return sent
}

// Routes describes each upload that was sent as "KEY to ID", in sorted order.
func Routes(sent []Sent) []string {
	var routes []string
	for _, one := range sent {
		for _, upload := range one.Uploads {
			routes = append(routes, upload.Key+" to "+one.To)
		}
	}
	slices.Sort(routes)
	return routes
}

// ExpectSent fails unless the Routes of what was sent since the last call are these.
func (a *Account) ExpectSent(t *testing.T, want ...string) {
	t.Helper()
	if got := Routes(a.TakeSent()); !slices.Equal(got, want) {
		t.Errorf("sent %q, want %q", got, want)
	}
}

func (a *Account) accept(to *string, body string) error {
	decoded, err := event.Decode([]byte(body))
	sent := Sent{To: *to, Body: body, Event: decoded}
	if err == nil && a.OnSend != nil {
		err = a.OnSend(sent)
	}
	if err != nil {
		return err
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	a.sent = append(a.sent, sent)
	return nil
}
