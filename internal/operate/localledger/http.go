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

// serve decodes into the SDK's own input types. Only their items need a type that knows its JSON form.
func (t *Table) serve(r *http.Request) (answer any, err error) {
	switch target := r.Header.Get("X-Amz-Target"); target {
	case "DynamoDB_20120810.PutItem":
		var in struct {
			dynamodb.PutItemInput
			Item, ExpressionAttributeValues jsonItem
		}
		if err := decode(r, &in); err != nil {
			return nil, err
		}
		in.PutItemInput.Item, in.PutItemInput.ExpressionAttributeValues = in.Item, in.ExpressionAttributeValues
		_, err := t.PutItem(r.Context(), &in.PutItemInput)
		return struct{}{}, err

	case "DynamoDB_20120810.DeleteItem":
		var in struct {
			dynamodb.DeleteItemInput
			Key jsonItem
		}
		if err := decode(r, &in); err != nil {
			return nil, err
		}
		in.DeleteItemInput.Key = in.Key
		_, err := t.DeleteItem(r.Context(), &in.DeleteItemInput)
		return struct{}{}, err

	case "DynamoDB_20120810.Query":
		var in struct {
			dynamodb.QueryInput
			ExclusiveStartKey, ExpressionAttributeValues jsonItem
		}
		if err := decode(r, &in); err != nil {
			return nil, err
		}
		in.QueryInput.ExclusiveStartKey = in.ExclusiveStartKey
		in.QueryInput.ExpressionAttributeValues = in.ExpressionAttributeValues
		page, err := t.Query(r.Context(), &in.QueryInput)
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

func decode(r *http.Request, input any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(input); err != nil {
		return invalid("the local ledger cannot read the request: %v", err)
	}
	return nil
}

// jsonItem is an item that is written as {"pk": {"S": "a"}, "expires": {"N": "1"}}.
type jsonItem item

func (j jsonItem) MarshalJSON() ([]byte, error) { return attributevalue.MarshalMapJSON(j) }

func (j *jsonItem) UnmarshalJSON(data []byte) (err error) {
	*j, err = attributevalue.UnmarshalMapJSON(data)
	return err
}
