package localledger

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
)

// ServeHTTP answers PutItem, Query and DeleteItem in DynamoDB's JSON protocol. It checks no signature.
func (t *Table) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	answer, err := t.serve(r)
	if failure, failed := errors.AsType[smithy.APIError](err); failed {
		body := errorBody{Type: "com.amazonaws.dynamodb.v20120810#" + failure.ErrorCode(), Message: failure.ErrorMessage()}
		if refusal, refused := errors.AsType[*types.ConditionalCheckFailedException](err); refused {
			body.Item = refusal.Item
		}
		answer = body
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(answer) // If the answer is lost, the client asks again.
}

type errorBody struct {
	Type    string   `json:"__type"`
	Message string   `json:"message"`
	Item    jsonItem `json:",omitempty"`
}

type queryBody struct {
	Items            []jsonItem
	Count            int32
	LastEvaluatedKey jsonItem `json:",omitempty"`
}

// request has the fields that the table supports, of any call.
type request struct {
	TableName, ConditionExpression, KeyConditionExpression  *string
	Item, Key, ExclusiveStartKey, ExpressionAttributeValues jsonItem
	ReturnValuesOnConditionCheckFailure                     types.ReturnValuesOnConditionCheckFailure
	ConsistentRead                                          *bool
	Limit                                                   *int32
}

func (t *Table) serve(r *http.Request) (answer any, err error) {
	var in request
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return nil, invalid("the local ledger cannot read the request: %v", err)
	}

	switch target := r.Header.Get("X-Amz-Target"); target {
	case "DynamoDB_20120810.PutItem":
		_, err := t.PutItem(r.Context(), &dynamodb.PutItemInput{
			Item:                                in.Item,
			ConditionExpression:                 in.ConditionExpression,
			ExpressionAttributeValues:           in.ExpressionAttributeValues,
			ReturnValuesOnConditionCheckFailure: in.ReturnValuesOnConditionCheckFailure,
		})
		return struct{}{}, err
	case "DynamoDB_20120810.DeleteItem":
		_, err := t.DeleteItem(r.Context(), &dynamodb.DeleteItemInput{Key: in.Key, ConditionExpression: in.ConditionExpression})
		return struct{}{}, err
	case "DynamoDB_20120810.Query":
		page, err := t.Query(r.Context(), &dynamodb.QueryInput{
			KeyConditionExpression:    in.KeyConditionExpression,
			ExpressionAttributeValues: in.ExpressionAttributeValues,
			ConsistentRead:            in.ConsistentRead,
			Limit:                     in.Limit,
			ExclusiveStartKey:         in.ExclusiveStartKey,
		})
		if err != nil {
			return nil, err
		}
		body := queryBody{Items: make([]jsonItem, page.Count), Count: page.Count, LastEvaluatedKey: page.LastEvaluatedKey}
		for i, stored := range page.Items {
			body.Items[i] = stored
		}
		return body, nil
	default:
		return nil, invalid("the local ledger does not support %q", target)
	}
}

// jsonItem is an item that is written as {"pk": {"S": "a"}, "expires": {"N": "1"}}.
type jsonItem item

func (j jsonItem) MarshalJSON() ([]byte, error) { return attributevalue.MarshalMapJSON(j) }

func (j *jsonItem) UnmarshalJSON(data []byte) (err error) {
	*j, err = attributevalue.UnmarshalMapJSON(data)
	return err
}
