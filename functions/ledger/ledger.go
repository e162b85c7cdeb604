// Package ledger keeps a record of each upload in a DynamoDB table: its state, its tries and its results.
//
// A record changes only through the transitions Claim and Finish, and those of a mirror. They are pure
// functions, and Ledger.Update stores what they return by compare-and-swap.
package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/s3lambda/s3lambda/functions/event"
)

// Client is the part of DynamoDB that the ledger uses. Reading it takes only Query.
type Client interface {
	Query(context.Context, *dynamodb.QueryInput, ...func(*dynamodb.Options)) (*dynamodb.QueryOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
}

// Scope is whose records a Ledger holds. Every partition key in it starts with "PIPELINE#CONSUMER#".
type Scope struct {
	Pipeline string
	// Consumer is empty unless the pattern is sns.
	Consumer string
	// Bucket is the input bucket.
	Bucket string
}

// Ledger is one scope of a table. It is safe for concurrent use.
type Ledger struct {
	client Client
	table  string
	scope  Scope
}

// New returns the ledger of a scope. It makes no call.
func New(client Client, table string, scope Scope) *Ledger {
	return &Ledger{client: client, table: table, scope: scope}
}

// Update applies a transition to a record, and stores the result unless it is the same. If someone else has changed
// the stored record meanwhile, it applies the transition to that. An empty record is a guess that the upload is new.
// It takes one call, unless there is such a conflict or there are many results.
func (l *Ledger) Update(ctx context.Context, record *Record, transition func(Record) Record) error {
	for {
		next := transition(*record)
		if reflect.DeepEqual(next, *record) {
			return nil
		}
		if err := l.spillResults(ctx, &next); err != nil {
			return err
		}
		current, swapped, err := l.compareAndSwap(ctx, l.encode(&next), &next.revision)
		if err != nil {
			return err
		}
		if swapped {
			*record = next
			return nil
		}
		stored, err := decode(current)
		if err != nil {
			return err
		}
		*record = *stored
	}
}

// compareAndSwap stores next if the stored item has that revision, or is absent where the revision
// is empty. It then sets the revision to the new one. Otherwise it returns the stored item.
func (l *Ledger) compareAndSwap(ctx context.Context, next item, revision *string) (current item, swapped bool, _ error) {
	newRevision := rand.Text()
	next["revision"] = text(newRevision)
	condition, values := "attribute_not_exists(pk)", item(nil)
	if *revision != "" {
		condition, values = "revision = :revision", item{":revision": text(*revision)}
	}

	current, swapped, err := l.putIf(ctx, next, condition, values)
	// The SDK may have repeated a request whose answer was lost.
	if swapped || textOf(current, "revision") == newRevision {
		*revision = newRevision
		return nil, true, nil
	}
	return current, false, err
}

// Read returns the record of an upload. It is empty if there is none.
func (l *Ledger) Read(ctx context.Context, upload event.Upload) (*Record, error) {
	pk, sk := l.placeOfRecord(upload)
	stored, err := l.get(ctx, pk, sk)
	if err != nil {
		return nil, err
	}
	return decode(stored)
}

// History returns the records of a key, newest first.
func (l *Ledger) History(ctx context.Context, key string) ([]*Record, error) {
	var records []*Record
	err := l.queryEach(ctx, l.query(l.placeOfKey(key)), func(stored item) error {
		record, err := decode(stored)
		if err == nil {
			records = append(records, record)
		}
		return err
	})
	slices.SortFunc(records, func(a, b *Record) int { return b.Compare(a.Summary) })
	return records, err
}

func (l *Ledger) query(pk, skPrefix string) *dynamodb.QueryInput {
	request := &dynamodb.QueryInput{
		TableName:                 &l.table,
		ConsistentRead:            aws.Bool(true),
		KeyConditionExpression:    aws.String("pk = :pk"),
		ExpressionAttributeValues: item{":pk": text(pk)},
	}
	if skPrefix != "" {
		request.KeyConditionExpression = aws.String("pk = :pk AND begins_with(sk, :prefix)")
		request.ExpressionAttributeValues[":prefix"] = text(skPrefix)
	}
	return request
}

func (l *Ledger) queryEach(ctx context.Context, request *dynamodb.QueryInput, visit func(item) error) error {
	for pages := dynamodb.NewQueryPaginator(l.client, request); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return fmt.Errorf("read the ledger: %w", err)
		}
		for _, stored := range page.Items {
			if err := visit(stored); err != nil {
				return err
			}
		}
	}
	return nil
}

// get returns nil if there is no such item. It is a Query, so that reading the ledger takes one permission.
func (l *Ledger) get(ctx context.Context, pk, sk string) (item, error) {
	request := l.query(pk, sk)
	request.Limit = aws.Int32(1)
	page, err := l.client.Query(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	if len(page.Items) == 0 || textOf(page.Items[0], "sk") != sk {
		return nil, nil
	}
	return page.Items[0], nil
}

func (l *Ledger) put(ctx context.Context, next item) error {
	_, _, err := l.putIf(ctx, next, "", nil)
	return err
}

// putIf stores next if the condition holds, or is empty. Otherwise it returns the stored item.
func (l *Ledger) putIf(ctx context.Context, next item, condition string, values item) (current item, stored bool, _ error) {
	request := &dynamodb.PutItemInput{TableName: &l.table, Item: next, ExpressionAttributeValues: values}
	if condition != "" {
		request.ConditionExpression = &condition
		request.ReturnValuesOnConditionCheckFailure = types.ReturnValuesOnConditionCheckFailureAllOld
	}
	_, err := l.client.PutItem(ctx, request)
	if refusal, refused := errors.AsType[*types.ConditionalCheckFailedException](err); refused {
		return refusal.Item, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("write to the ledger: %w", err)
	}
	return nil, true, nil
}
