package localledger

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/testledger"
)

var tableName = aws.String("ledger")

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

func key(sk string) item { return item{"pk": text("p"), "sk": text(sk)} }

func wholePartition() *dynamodb.QueryInput {
	return &dynamodb.QueryInput{
		TableName:                 tableName,
		ConsistentRead:            aws.Bool(true),
		KeyConditionExpression:    aws.String("pk = :pk"),
		ExpressionAttributeValues: item{":pk": text("p")},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sdkClient is the real client, with no wait between its retries.
func sdkClient(t *testing.T, handler http.Handler) *dynamodb.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return dynamodb.New(dynamodb.Options{
		BaseEndpoint: &server.URL,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		Retryer:      retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Nanosecond),
	})
}

func bothWays(t *testing.T, test func(*testing.T, ledger.Client)) {
	t.Run("directly", func(t *testing.T) { test(t, &Table{}) })
	t.Run("over HTTP", func(t *testing.T) { test(t, sdkClient(t, &Table{})) })
}

func TestConformance(t *testing.T) {
	bothWays(t, func(t *testing.T, client ledger.Client) { testledger.Exercise(t, client, *tableName) })
}

// DynamoDB takes these requests. The table would give them the wrong answer if it took them too.
func TestWhatTheLedgerDoesNotUseIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, client ledger.Client) {
		put := func(request dynamodb.PutItemInput) error {
			request.TableName = tableName
			_, err := client.PutItem(t.Context(), &request)
			return err
		}
		query := func(change func(*dynamodb.QueryInput)) error {
			request := wholePartition()
			change(request)
			_, err := client.Query(t.Context(), request)
			return err
		}
		_, deleteErr := client.DeleteItem(t.Context(), &dynamodb.DeleteItemInput{
			TableName: tableName, Key: key("k"), ConditionExpression: aws.String("attribute_exists(pk)"),
		})
		withList := key("k")
		withList["tries"] = &types.AttributeValueMemberL{}
		both := aws.String("attribute_not_exists(pk) AND attribute_not_exists(sk)")

		for named, err := range map[string]error{
			"ConditionExpression":  deleteErr,
			"tries":                put(dynamodb.PutItemInput{Item: withList}),
			"AND":                  put(dynamodb.PutItemInput{Item: key("k"), ConditionExpression: both}),
			"ReturnValues":         put(dynamodb.PutItemInput{Item: key("k"), ReturnValues: types.ReturnValueAllOld}),
			"ConsistentRead":       query(func(r *dynamodb.QueryInput) { r.ConsistentRead = nil }),
			"ScanIndexForward":     query(func(r *dynamodb.QueryInput) { r.ScanIndexForward = aws.Bool(false) }),
			"FilterExpression":     query(func(r *dynamodb.QueryInput) { r.FilterExpression = aws.String("holder = :pk") }),
			"sk > :pk":             query(func(r *dynamodb.QueryInput) { *r.KeyConditionExpression += " AND sk > :pk" }),
			"ProjectionExpression": query(func(r *dynamodb.QueryInput) { r.ProjectionExpression = aws.String("details") }),
		} {
			if got := fmt.Sprint(err); !strings.Contains(got, "ValidationException") || !strings.Contains(got, named) {
				t.Errorf("got %s, want a refusal that names %s", got, named)
			}
		}
	})
}

func TestAnotherOperationIsRefused(t *testing.T) {
	_, err := sdkClient(t, &Table{}).Scan(t.Context(), &dynamodb.ScanInput{TableName: tableName})
	if !strings.Contains(fmt.Sprint(err), "does not support") {
		t.Errorf("got %v", err)
	}
}

func TestTheSDKRepeatsAPutWhoseAnswerWasLost(t *testing.T) {
	table := &Table{}
	var lost atomic.Bool
	client := sdkClient(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if lost.CompareAndSwap(false, true) {
			table.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		table.ServeHTTP(w, r)
	}))

	_, err := client.PutItem(t.Context(), &dynamodb.PutItemInput{
		TableName:                           tableName,
		Item:                                key("k"),
		ConditionExpression:                 aws.String("attribute_not_exists(pk)"),
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	})

	refusal, refused := errors.AsType[*types.ConditionalCheckFailedException](err)
	if !refused || scalar(refusal.Item["sk"]) != "k" || table.Calls() != 2 {
		t.Errorf("got %v after %d calls, want the second refused with the item of the first", err, table.Calls())
	}
}

func BenchmarkQueryOfALargePartition(b *testing.B) {
	table := &Table{}
	for i := range 43_200 {
		must(table.PutItem(b.Context(), &dynamodb.PutItemInput{Item: key(fmt.Sprint(i))}))
	}
	request := wholePartition()
	request.ExclusiveStartKey = key("5")
	for b.Loop() {
		must(table.Query(b.Context(), request))
	}
}
