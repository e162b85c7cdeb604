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
	partitions map[string][]item
	calls      int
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
		t.partitions = map[string][]item{}
	}
	return t.mu.Unlock
}

// search returns the place of a key in its partition, and the item that is there, or nil.
func (t *Table) search(pk, sk string) (index int, stored item) {
	bySortKey := func(stored item, sk string) int { return strings.Compare(scalar(stored["sk"]).(string), sk) }
	index, found := slices.BinarySearchFunc(t.partitions[pk], sk, bySortKey)
	if found {
		stored = t.partitions[pk][index]
	}
	return index, stored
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

	index, stored := t.search(pk, sk)
	if !condition(stored) {
		refusal := &types.ConditionalCheckFailedException{Message: aws.String("The conditional request failed")}
		if in.ReturnValuesOnConditionCheckFailure == types.ReturnValuesOnConditionCheckFailureAllOld {
			refusal.Item = maps.Clone(stored)
		}
		return nil, refusal
	}
	if stored == nil {
		t.partitions[pk] = slices.Insert(t.partitions[pk], index, nil)
	}
	t.partitions[pk][index] = maps.Clone(in.Item)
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
	if index, stored := t.search(pk, sk); stored != nil {
		t.partitions[pk] = slices.Delete(t.partitions[pk], index, index+1)
	}
	return &dynamodb.DeleteItemOutput{}, nil
}

// Query returns a page of a partition. As in DynamoDB, a full page has a LastEvaluatedKey even if it is the last.
func (t *Table) Query(
	_ context.Context, in *dynamodb.QueryInput, _ ...func(*dynamodb.Options),
) (*dynamodb.QueryOutput, error) {
	defer t.begin()()
	parser := newParser(in.ExpressionAttributeValues)
	pk, prefix := parser.keyCondition(aws.ToString(in.KeyConditionExpression))
	rest, startErr := t.itemsFrom(pk, prefix, in.ExclusiveStartKey)
	fieldErr := onlyFields(*in, "TableName", "KeyConditionExpression",
		"ExpressionAttributeValues", "ConsistentRead", "Limit", "ExclusiveStartKey")
	if err := cmp.Or(fieldErr, parser.finish(), startErr); err != nil {
		return nil, err
	}
	limit := *cmp.Or(in.Limit, aws.Int32(shortPage))
	if limit < 1 || !aws.ToBool(in.ConsistentRead) {
		return nil, invalid("Limit must be at least 1, and the ledger is right only with ConsistentRead")
	}

	out := &dynamodb.QueryOutput{Items: []item{}}
	bytesRead := 0
	for _, stored := range rest {
		if !strings.HasPrefix(scalar(stored["sk"]).(string), prefix) {
			break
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

// itemsFrom returns the rest of a partition, from where a Query starts.
func (t *Table) itemsFrom(pk, prefix string, exclusiveStart item) ([]item, error) {
	from := prefix
	if exclusiveStart != nil {
		startPK, startSK, err := exactKey(exclusiveStart)
		if err != nil || startPK != pk || !strings.HasPrefix(startSK, prefix) {
			return nil, invalid("ExclusiveStartKey is not a key that the key condition matches")
		}
		from = startSK + "\x00" // No key sorts between the two.
	}
	index, _ := t.search(pk, from)
	return t.partitions[pk][index:], nil
}
