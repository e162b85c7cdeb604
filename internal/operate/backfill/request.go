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

// notePath names the file that holds a forced backfill's time until it ends. The ledger alone cannot tell
// whether the same command, for the same objects and builds, means to continue that one or to start anew.
func (b *Backfill) notePath(options Options) (string, error) {
	cache, err := disk.CacheDir("backfills")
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
	return filepath.Join(cache, fmt.Sprintf("%.16x", identity.Sum(nil))), err
}

// UnfinishedForce is the time of the forced backfill that these options would continue, or zero.
func (b *Backfill) UnfinishedForce(options Options) (time.Time, error) {
	path, err := b.notePath(options)
	if err != nil {
		return time.Time{}, err
	}
	noted, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, err
	}
	began, err := time.Parse(time.RFC3339Nano, string(noted))
	if err == nil && time.Since(began) < requestLifetime {
		return began, nil
	}
	return time.Time{}, nil
}
