package testledger

import (
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// queryOrder is what lets the ledger be read alongside S3's listing, which is in the order of UTF-8 bytes too.
func queryOrder(p partition) {
	// In UTF-16 the last two would change places.
	sorted := []string{"B\t1", "a\t1", "a\t10", "a\t2", "a b\t1", "a/b\t1", "b\t1", "é\t1", "\uff5e\t1", "😀\t1"}
	items := make([]item, len(sorted))
	for _, i := range []int{4, 9, 0, 7, 2, 8, 1, 6, 3, 5} {
		items[i] = p.store(sorted[i], nil)
	}
	p.store("a\t3", item{"pk": text(p.pk + "#other")})

	p.expectItems(p.query(""), items...)
	p.expectItems(p.query("a"), items[1:6]...)
	p.expectItems(p.query("a\t"), items[1:4]...)
	p.expectItems(p.query("a\t1"), items[1:3]...)
	p.expectItems(p.query("c"))
}

func pages(p partition) {
	var items []item
	for i := range 6 {
		items = append(items, p.store("k"+strconv.Itoa(i), nil))
	}
	p.store("l", nil)
	request := p.query("k")
	request.Limit = aws.Int32(2)
	p.expectItems(request, items...)

	first := p.page(request)
	p.expect("the first page", first.Items, items[:2])

	// The item that ended a page may be gone before the next is read.
	_, err := p.client.DeleteItem(p.t.Context(), &dynamodb.DeleteItemInput{TableName: &p.table, Key: first.LastEvaluatedKey})
	p.check(err)
	request.ExclusiveStartKey = first.LastEvaluatedKey
	p.expectItems(request, items[2:]...)
}

func largePages(p partition) {
	var items []item
	for i := range 6 {
		items = append(items, p.store(strconv.Itoa(i), item{"results": text(filler(300 << 10))}))
	}
	request := p.query("")
	request.Limit = aws.Int32(100)

	p.expect("the first page is short", len(p.page(request).Items) < len(items), true)
	p.expectItems(request, items...)
}

func invalidQueries(p partition) {
	type request = *dynamodb.QueryInput
	for name, spoil := range map[string]func(request){
		"no partition key": func(r request) {
			r.KeyConditionExpression = aws.String("revision = :pk AND begins_with(sk, :prefix)")
		},
		"empty prefix":        func(r request) { r.ExpressionAttributeValues[":prefix"] = text("") },
		"missing value":       func(r request) { delete(r.ExpressionAttributeValues, ":prefix") },
		"unused value":        func(r request) { r.ExpressionAttributeValues[":other"] = text("a") },
		"limit of zero":       func(r request) { r.Limit = aws.Int32(0) },
		"start at half a key": func(r request) { r.ExclusiveStartKey = item{"sk": text("k")} },
		"start in another partition": func(r request) {
			r.ExclusiveStartKey = item{"pk": text("other"), "sk": text("k")}
		},
	} {
		p.run(name, func(p partition) {
			p.store("k", nil)
			spoiled := p.query("k")
			spoil(spoiled)
			_, err := p.client.Query(p.t.Context(), spoiled)
			p.expectInvalid(err)
		})
	}
}
