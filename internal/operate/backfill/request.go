package backfill

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/internal/shared/disk"
)

// requestLifetime is how long after a forced backfill began that the same command continues it.
const requestLifetime = 7 * 24 * time.Hour

// Request is a note, in the user's cache, of a forced backfill that has not ended. The ledger alone
// cannot tell whether the same command means to continue that one or to start anew.
type Request struct {
	// Time is for Options.Force.
	Time time.Time
	// Continued means that Time is that of an earlier run.
	Continued bool
	path      string
}

// ForceRequest finds the unfinished request for the same objects and the same builds, or else makes one.
func (b *Backfill) ForceRequest(options Options) (Request, error) {
	cache, err := disk.CacheDir("backfills")
	if err != nil {
		return Request{}, err
	}
	identity := sha256.New()
	asSet := func(texts []string) string { return strings.Join(sortedSet(texts), "\x00") }
	fmt.Fprintf(identity, "%q %q %q", b.stack.LedgerTable, asSet(options.Keys), asSet(options.Prefixes))
	if options.Past.IsSet() {
		// A time such as 2h is another one in each run, so the period is no part of the identity.
		fmt.Fprintf(identity, "%q", options.Past.Build)
	}
	for _, consumers := range b.pipelines {
		for _, consumer := range consumers {
			fmt.Fprintf(identity, "%q %q", consumer.Label(), consumer.Builds)
		}
	}
	path := filepath.Join(cache, fmt.Sprintf("%.16x", identity.Sum(nil)))

	noted, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Request{}, err
	}
	began, err := time.Parse(time.RFC3339Nano, string(noted))
	if err == nil && time.Since(began) < requestLifetime {
		return Request{Time: began, Continued: true, path: path}, nil
	}
	return Request{Time: time.Now().UTC().Truncate(time.Millisecond), path: path}, nil
}

// Begin notes the request, before anything is sent.
func (r Request) Begin() error {
	return os.WriteFile(r.path, []byte(r.Time.Format(time.RFC3339Nano)), 0o644)
}

// End removes the note, once everything is sent.
func (r Request) End() error {
	return os.RemoveAll(r.path)
}
