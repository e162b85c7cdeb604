// Package localledger is the ledger's table in memory, for local runs and for tests.
// It is as strict as DynamoDB about the requests that the ledger makes, and refuses any other.
package localledger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// shortPage is the size of a page when a Query sets no Limit, so that a caller which reads only the first is caught.
const shortPage = 3

// Table is a ledger.Client and an http.Handler. It answers to any table name. Its zero value is an empty table.
type Table struct {
	mu sync.Mutex
	// Each partition is sorted by sort key.
	partitions map[string][]*row
	calls      int
}

// row is the place of one key. Either item is nil if the key has none.
type row struct {
	sk      string
	current item
	// stale is what the next eventually consistent read sees.
	stale item
}

// read lets an eventually consistent read miss every write since the last such read, and then catch up.
func (r *row) read(consistent bool) item {
	if consistent {
		return r.current
	}
	seen := r.stale
	r.stale = r.current
	return seen
}

// Calls counts the requests so far.
func (t *Table) Calls() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls
}

// Clear removes every item.
func (t *Table) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.partitions = nil
}

func (t *Table) begin() (end func()) {
	t.mu.Lock()
	t.calls++
	if t.partitions == nil {
		t.partitions = map[string][]*row{}
	}
	return t.mu.Unlock
}

func search(rows []*row, sk string) (index int, found bool) {
	return slices.BinarySearchFunc(rows, sk, func(r *row, sk string) int { return strings.Compare(r.sk, sk) })
}

// rowAt adds an empty row if the key has none.
func (t *Table) rowAt(pk, sk string) *row {
	index, found := search(t.partitions[pk], sk)
	if !found {
		t.partitions[pk] = slices.Insert(t.partitions[pk], index, &row{sk: sk})
	}
	return t.partitions[pk][index]
}

// PutItem replaces an item, if the condition holds.
func (t *Table) PutItem(
	_ context.Context, in *dynamodb.PutItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.PutItemOutput, error) {
	defer t.begin()()
	parser := newParser(in.ExpressionAttributeValues)
	condition := parser.condition(in.ConditionExpression)
	pk, sk, keyErr := keyOf(in.Item)
	fieldErr := onlyFields(*in, "TableName", "Item", "ConditionExpression",
		"ExpressionAttributeValues", "ReturnValuesOnConditionCheckFailure")
	if err := cmp.Or(fieldErr, keyErr, checkItem(in.Item), parser.finish()); err != nil {
		return nil, err
	}

	row := t.rowAt(pk, sk)
	if !condition(row.current) {
		refusal := &types.ConditionalCheckFailedException{Message: aws.String("The conditional request failed")}
		if in.ReturnValuesOnConditionCheckFailure == types.ReturnValuesOnConditionCheckFailureAllOld {
			refusal.Item = maps.Clone(row.current)
		}
		return nil, refusal
	}
	row.current = maps.Clone(in.Item)
	return &dynamodb.PutItemOutput{}, nil
}

// DeleteItem deletes without condition.
func (t *Table) DeleteItem(
	_ context.Context, in *dynamodb.DeleteItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.DeleteItemOutput, error) {
	defer t.begin()()
	pk, sk, keyErr := exactKey(in.Key)
	if err := cmp.Or(onlyFields(*in, "TableName", "Key"), keyErr); err != nil {
		return nil, err
	}
	t.rowAt(pk, sk).current = nil
	return &dynamodb.DeleteItemOutput{}, nil
}

// Query returns a page of a partition. As in DynamoDB, a full page has a LastEvaluatedKey even if it is the last.
func (t *Table) Query(
	_ context.Context, in *dynamodb.QueryInput, _ ...func(*dynamodb.Options),
) (*dynamodb.QueryOutput, error) {
	defer t.begin()()
	parser := newParser(in.ExpressionAttributeValues)
	pk, prefix := parser.keyCondition(aws.ToString(in.KeyConditionExpression))
	rows, startErr := t.rowsFrom(pk, prefix, in.ExclusiveStartKey)
	fieldErr := onlyFields(*in, "TableName", "KeyConditionExpression",
		"ExpressionAttributeValues", "ConsistentRead", "Limit", "ExclusiveStartKey")
	if err := cmp.Or(fieldErr, parser.finish(), startErr); err != nil {
		return nil, err
	}
	limit := *cmp.Or(in.Limit, aws.Int32(shortPage))
	if limit < 1 {
		return nil, invalid("Limit must be at least 1")
	}

	out := &dynamodb.QueryOutput{Items: []item{}}
	bytesRead := 0
	for _, row := range rows {
		if !strings.HasPrefix(row.sk, prefix) {
			break
		}
		stored := row.read(aws.ToBool(in.ConsistentRead))
		if stored == nil {
			continue
		}
		out.Items = append(out.Items, maps.Clone(stored))
		out.Count++
		bytesRead += sizeOf(stored)
		if out.Count == limit || bytesRead >= maxPageBytes {
			out.LastEvaluatedKey = item{"pk": stored["pk"], "sk": stored["sk"]}
			break
		}
	}
	return out, nil
}

// rowsFrom returns the rest of a partition, from where a Query starts.
func (t *Table) rowsFrom(pk, prefix string, exclusiveStart item) ([]*row, error) {
	from := prefix
	if exclusiveStart != nil {
		startPK, startSK, err := exactKey(exclusiveStart)
		if err != nil || startPK != pk || !strings.HasPrefix(startSK, prefix) {
			return nil, invalid("ExclusiveStartKey is not a key that the key condition matches")
		}
		from = startSK + "\x00" // No key sorts between the two.
	}
	index, _ := search(t.partitions[pk], from)
	return t.partitions[pk][index:], nil
}
