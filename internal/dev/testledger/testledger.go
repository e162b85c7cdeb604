// Package testledger tests a store for all that the ledger relies on. The same suite runs
// against the table in memory and against an emulator's DynamoDB, so that the first cannot be laxer.
package testledger

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"github.com/s3lambda/s3lambda/functions/ledger"
)

// Exercise runs the suite. The table has the string keys pk and sk, and need not be empty.
func Exercise(t *testing.T, client ledger.Client, table string) {
	suite := partition{t: t, client: client, table: table}
	suite.run("a put replaces the whole item", putReplaces)
	suite.run("conditions", conditions)
	suite.run("a refusal has the old item only on request", refusalHasOldItem)
	suite.run("one of many racing writers wins", oneWriterWins)
	suite.run("delete", deleteItem)
	suite.run("a query is in byte order within its partition and prefix", queryOrder)
	suite.run("pages", pages)
	suite.run("a page ends after a megabyte", largePages)
	suite.run("size limits", sizeLimits)
	suite.run("invalid puts", invalidPuts)
	suite.run("invalid queries", invalidQueries)
}

type item = map[string]types.AttributeValue

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

func number(value int) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.Itoa(value)}
}

// partition is one test's own part of the table.
type partition struct {
	t      *testing.T
	client ledger.Client
	table  string
	pk     string
}

// run starts a subtest, in a new partition.
func (p partition) run(name string, test func(partition)) {
	p.t.Run(name, func(t *testing.T) { test(partition{t: t, client: p.client, table: p.table, pk: rand.Text()}) })
}

func (p partition) item(sk string, attributes item) item {
	whole := item{"pk": text(p.pk), "sk": text(sk)}
	maps.Copy(whole, attributes)
	return whole
}

func (p partition) put(request dynamodb.PutItemInput) error {
	request.TableName = &p.table
	_, err := p.client.PutItem(p.t.Context(), &request)
	return err
}

func (p partition) store(sk string, attributes item) item {
	p.t.Helper()
	stored := p.item(sk, attributes)
	p.check(p.put(dynamodb.PutItemInput{Item: stored}))
	return stored
}

// query is a request for the items whose sort keys start with prefix.
func (p partition) query(prefix string) *dynamodb.QueryInput {
	request := &dynamodb.QueryInput{
		TableName:                 &p.table,
		ConsistentRead:            aws.Bool(true),
		KeyConditionExpression:    aws.String("pk = :pk"),
		ExpressionAttributeValues: item{":pk": text(p.pk)},
	}
	if prefix != "" {
		request.KeyConditionExpression = aws.String("pk = :pk AND begins_with(sk, :prefix)")
		request.ExpressionAttributeValues[":prefix"] = text(prefix)
	}
	return request
}

func (p partition) page(request *dynamodb.QueryInput) *dynamodb.QueryOutput {
	p.t.Helper()
	page, err := p.client.Query(p.t.Context(), request)
	p.check(err)
	return page
}

// expectItems reads every page.
func (p partition) expectItems(request *dynamodb.QueryInput, want ...item) {
	p.t.Helper()
	var got []item
	for pages := dynamodb.NewQueryPaginator(p.client, request); pages.HasMorePages(); {
		page, err := pages.NextPage(p.t.Context())
		p.check(err)
		got = append(got, page.Items...)
	}
	p.expect("items", got, want)
}

func (p partition) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p partition) expect(what string, got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) {
		p.t.Errorf("%s: got %.300s, want %.300s", what, show(got), show(want))
	}
}

// show prints attributes' values in place of their addresses.
func show(value any) []byte {
	encoded, _ := json.Marshal(value) // Items always encode.
	return encoded
}

func (p partition) expectInvalid(err error) {
	p.t.Helper()
	if failure, ok := errors.AsType[smithy.APIError](err); !ok || failure.ErrorCode() != "ValidationException" {
		p.t.Errorf("got %v, want a ValidationException", err)
	}
}

// refusalOf returns nil if the write went through.
func (p partition) refusalOf(err error) *types.ConditionalCheckFailedException {
	p.t.Helper()
	refusal, refused := errors.AsType[*types.ConditionalCheckFailedException](err)
	if !refused {
		p.check(err)
	}
	return refusal
}
