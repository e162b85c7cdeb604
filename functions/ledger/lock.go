package ledger

import (
	"context"
	"time"
)

// lockRetention is how long the table keeps a lock or a reservation.
const lockRetention = 24 * time.Hour

// Lock is the right to replace or remove one result, for the time of one request.
//
// S3's If-Match is not enough for this. An ETag is a hash of the content, so it does not show that a
// newer upload has written the same bytes since the result was looked at.
type Lock struct {
	// Key is the result's key.
	Key string
	// Try is the ID of the try that wants the lock.
	Try string
	// Seen is the ID of the try that wrote the stored result. If that try holds the lock, its
	// request is over, and so a lock that ends in a write needs no Unlock.
	Seen string
	// From is a time before the result was looked at. A lock that was held after it is not free.
	From time.Time
	// Until is when the lock ends by itself.
	Until time.Time
}

// TryLock takes the lock, unless another try holds it or has held it since the result was looked at.
func (l *Ledger) TryLock(ctx context.Context, lock Lock) (taken bool, err error) {
	const condition = "attribute_not_exists(pk) OR holder = :try OR holder = :seen OR heldUntil < :from"
	values := item{":try": text(lock.Try), ":seen": text(lock.Seen), ":from": number(lock.From.UnixMilli())}
	return l.putLock(ctx, lock, lock.Try, condition, values)
}

// Unlock ends a lock under which no result was written.
func (l *Ledger) Unlock(ctx context.Context, lock Lock) error {
	lock.Until = time.Now()
	_, err := l.putLock(ctx, lock, "nobody", "holder = :try", item{":try": text(lock.Try)})
	return err
}

func (l *Ledger) putLock(ctx context.Context, lock Lock, holder, condition string, values item) (bool, error) {
	_, stored, err := l.putIf(ctx, item{
		"pk":        text(l.partitionOfResult(lock.Key)),
		"sk":        text("lock"),
		"holder":    text(holder),
		"heldUntil": number(lock.Until.UnixMilli()),
		"expires":   number(lock.Until.Add(lockRetention).Unix()),
	}, condition, values)
	return stored, err
}

// Reserve records that an upload has made the result of that key, and must make it again because another write
// got in the way. Older uploads then leave the key alone, so that this happens only once to the newest.
func (l *Ledger) Reserve(ctx context.Context, key string, origin Origin) error {
	return l.put(ctx, item{
		"pk":      text(l.partitionOfResult(key)),
		"sk":      text("reserved"),
		"origin":  encodeField(origin.Metadata()),
		"expires": number(time.Now().Add(lockRetention).Unix()),
	})
}

// Reservation is the origin that was last given to Reserve for the key. It is empty if there is none.
func (l *Ledger) Reservation(ctx context.Context, key string) (Origin, error) {
	stored, err := l.get(ctx, l.partitionOfResult(key), "reserved")
	var metadata map[string]string
	if stored != nil {
		err = decodeField(stored, "origin", &metadata)
	}
	return ParseOrigin(metadata), err
}

// MarkMultiSource records that more than one object gives the result of that key, so that no mirror removes it.
func (l *Ledger) MarkMultiSource(ctx context.Context, key string) error {
	return l.put(ctx, item{"pk": text(l.partitionOfResult(key)), "sk": text("shared")})
}

// IsMultiSource reports whether MarkMultiSource was called for the key.
func (l *Ledger) IsMultiSource(ctx context.Context, key string) (bool, error) {
	mark, err := l.get(ctx, l.partitionOfResult(key), "shared")
	return mark != nil, err
}
