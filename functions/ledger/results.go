package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A record holds a short list of results itself. A longer one moves to items of its own, called
// pages, since an item holds only 400 kB and every write of a record is billed by its size.
const (
	longestInlineList = 4 << 10
	longestPage       = 300 << 10
)

func (l *Ledger) pagesOf(record *Record) string {
	pk, sk := l.placeOfRecord(record.Upload)
	return l.partition("results#" + digest(pk+sk))
}

func (l *Ledger) spillResults(ctx context.Context, record *Record) error {
	if list, _ := json.Marshal(record.Results); len(list) <= longestInlineList {
		return nil
	}
	if err := l.writePages(ctx, l.pagesOf(record), record.Results); err != nil {
		return err
	}
	record.Results = nil
	record.Paged = true
	return nil
}

// writePages halves the list until each part fits. A page is named by its content, so writing it again is harmless.
func (l *Ledger) writePages(ctx context.Context, pk string, results []Result) error {
	list, _ := json.Marshal(results) // Strings always encode.
	if len(list) <= longestPage {
		return l.put(ctx, item{"pk": text(pk), "sk": text(digest(string(list))), "results": text(string(list))})
	}
	half := len(results) / 2
	if err := l.writePages(ctx, pk, results[:half]); err != nil {
		return err
	}
	return l.writePages(ctx, pk, results[half:])
}

// readPages returns the results in each of the record's pages, by sort key.
func (l *Ledger) readPages(ctx context.Context, record *Record) (map[string][]Result, error) {
	if !record.Paged {
		return nil, nil
	}
	pages := map[string][]Result{}
	return pages, l.queryEach(ctx, l.query(l.pagesOf(record), ""), func(stored item) error {
		var results []Result
		err := decodeField(stored, "results", &results)
		pages[textOf(stored, "sk")] = results
		return err
	})
}

// OwnResults returns the upload's results, sorted, each once. For an upload that is
// done, it leaves out those that only a failed try or an earlier run wrote.
func (l *Ledger) OwnResults(ctx context.Context, record *Record) ([]Result, error) {
	pages, err := l.readPages(ctx, record)
	results := slices.Clone(record.Results)
	for _, page := range pages {
		results = append(results, page...)
	}
	results = slices.DeleteFunc(results, func(result Result) bool { return record.State == Done && !record.Finished(result.Try) })
	byAddress := func(a, b Result) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Bucket, b.Bucket)) }
	slices.SortFunc(results, byAddress)
	return slices.CompactFunc(results, func(a, b Result) bool { return byAddress(a, b) == 0 }), err
}

// DropResults calls remove with those of the record's results that keep refuses, some at a time. It deletes each page
// that has no others as soon as it can, so that work which is cut short need not start again.
func (l *Ledger) DropResults(ctx context.Context, record *Record, keep func(Result) bool, remove func([]Result) error) error {
	pages, err := l.readPages(ctx, record)
	if err != nil {
		return err
	}
	for _, sk := range slices.Sorted(maps.Keys(pages)) {
		if err := remove(slices.DeleteFunc(slices.Clone(pages[sk]), keep)); err != nil {
			return err
		}
		if slices.ContainsFunc(pages[sk], keep) {
			continue
		}
		key := item{"pk": text(l.pagesOf(record)), "sk": text(sk)}
		if _, err := l.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: &l.table, Key: key}); err != nil {
			return fmt.Errorf("delete from the ledger: %w", err)
		}
	}
	return remove(slices.DeleteFunc(slices.Clone(record.Results), keep))
}
