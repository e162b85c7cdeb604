package testledger

import (
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const isNew = "attribute_not_exists(pk)"

func putReplaces(p partition) {
	p.store("k", item{"expires": number(1), "revision": text("A")})
	second := p.store("k", item{"details": text("\"<é>\"\t\x00\n😀"), "reason": text(""), "heldUntil": number(2e9)})
	p.expectItems(p.query(""), second)
}

func conditions(p partition) {
	held := item{"holder": text("A"), "heldUntil": number(9)}
	const either = "attribute_not_exists(pk) OR holder = :a OR heldUntil < :b"
	for _, c := range []struct {
		name      string
		stored    item
		condition string
		values    item
		holds     bool
	}{
		{"absent item", nil, "attribute_not_exists(pk)", nil, true},
		{"present item", held, "attribute_not_exists(pk)", nil, false},
		{"equal", held, "holder = :a", item{":a": text("A")}, true},
		{"equal but for case", held, "holder = :a", item{":a": text("a")}, false},
		{"equal with no item", nil, "holder = :a", item{":a": text("")}, false},
		{"equal with no attribute", held, "revision = :a", item{":a": text("")}, false},
		{"equal with another type", held, "heldUntil = :a", item{":a": text("9")}, false},
		{"less by value and not by digits", held, "heldUntil < :a", item{":a": number(10)}, true},
		{"less than itself", held, "heldUntil < :a", item{":a": number(9)}, false},
		{"less than a smaller number", held, "heldUntil < :a", item{":a": number(8)}, false},
		{"less with no item", nil, "heldUntil < :a", item{":a": number(10)}, false},
		{"less with no attribute", held, "expires < :a", item{":a": number(10)}, false},
		{"first of three", nil, either, item{":a": text("B"), ":b": number(1)}, true},
		{"second of three", held, either, item{":a": text("A"), ":b": number(1)}, true},
		{"third of three", held, either, item{":a": text("B"), ":b": number(10)}, true},
		{"none of three", held, either, item{":a": text("B"), ":b": number(1)}, false},
	} {
		p.run(c.name, func(p partition) {
			var want []item
			if c.stored != nil {
				want = []item{p.store("k", c.stored)}
			}
			next := p.item("k", item{"holder": text("next")})
			if c.holds {
				want = []item{next}
			}
			err := p.put(dynamodb.PutItemInput{
				Item: next, ConditionExpression: &c.condition, ExpressionAttributeValues: c.values,
			})
			p.expect("the condition holds", p.refusalOf(err) == nil, c.holds)
			p.expectItems(p.query(""), want...)
		})
	}
}

func refusalHasOldItem(p partition) {
	stored := p.store("k", item{"revision": text("A"), "expires": number(1)})
	oldItem := func(sk string, asked types.ReturnValuesOnConditionCheckFailure) item {
		refusal := p.refusalOf(p.put(dynamodb.PutItemInput{
			Item:                                p.item(sk, nil),
			ConditionExpression:                 aws.String("revision = :revision"),
			ExpressionAttributeValues:           item{":revision": text("B")},
			ReturnValuesOnConditionCheckFailure: asked,
		}))
		if refusal == nil {
			p.t.Fatal("the write was not refused")
		}
		return refusal.Item
	}
	p.expect("with ALL_OLD", oldItem("k", types.ReturnValuesOnConditionCheckFailureAllOld), stored)
	p.expect("attributes with NONE", len(oldItem("k", types.ReturnValuesOnConditionCheckFailureNone)), 0)
	p.expect("attributes by default", len(oldItem("k", "")), 0)
	p.expect("attributes of no item", len(oldItem("other", types.ReturnValuesOnConditionCheckFailureAllOld)), 0)
}

func oneWriterWins(p partition) {
	errs := make([]error, 8)
	written := func(writer int) item { return p.item("k", item{"writer": number(writer)}) }
	var writers sync.WaitGroup
	for i := range errs {
		writers.Go(func() {
			errs[i] = p.put(dynamodb.PutItemInput{Item: written(i), ConditionExpression: aws.String(isNew)})
		})
	}
	writers.Wait()

	var winners []item
	for i, err := range errs {
		if p.refusalOf(err) == nil {
			winners = append(winners, written(i))
		}
	}
	p.expect("winners", len(winners), 1)
	p.expectItems(p.query(""), winners...)
}

func deleteItem(p partition) {
	remove := func(key item) error {
		_, err := p.client.DeleteItem(p.t.Context(), &dynamodb.DeleteItemInput{TableName: &p.table, Key: key})
		return err
	}
	p.store("k", nil)
	kept := p.store("kept", nil)

	p.check(remove(p.item("k", nil)))
	p.check(remove(p.item("k", nil))) // The SDK repeats a request whose answer was lost.
	p.expectInvalid(remove(item{"pk": text(p.pk)}))
	p.expectInvalid(remove(p.item("kept", item{"revision": text("A")})))

	p.expectItems(p.query(""), kept)
	p.check(p.put(dynamodb.PutItemInput{Item: p.item("k", nil), ConditionExpression: aws.String(isNew)}))
}

func sizeLimits(p partition) {
	for _, c := range []struct {
		name string
		most int
		// item has a part of that many bytes, in fewer characters.
		item func(p partition, bytes int) item
	}{
		{"partition key", 2048, func(p partition, bytes int) item {
			return p.item("k", item{"pk": text(p.pk + filler(bytes-len(p.pk)))})
		}},
		{"sort key", 1024, func(p partition, bytes int) item { return p.item(filler(bytes), nil) }},
		{"item", 400 << 10, func(p partition, bytes int) item {
			return p.item("k", item{"details": text(filler(bytes - len("pk"+p.pk+"sk"+"k"+"details")))})
		}},
	} {
		p.run(c.name, func(p partition) {
			p.check(p.put(dynamodb.PutItemInput{Item: c.item(p, c.most)}))
			p.expectInvalid(p.put(dynamodb.PutItemInput{Item: c.item(p, c.most+1)}))
		})
	}
}

func filler(bytes int) string {
	return strings.Repeat("é", bytes/2) + strings.Repeat("x", bytes%2)
}

func invalidPuts(p partition) {
	a := item{":a": text("A")}
	for _, c := range []struct {
		name       string
		attributes item
		condition  string
		values     item
	}{
		{"empty sort key", item{"sk": text("")}, isNew, nil},
		{"key of another type", item{"sk": number(1)}, isNew, nil},
		{"number that is none", item{"expires": &types.AttributeValueMemberN{Value: "soon"}}, isNew, nil},
		{"empty condition", nil, "", nil},
		{"bad syntax after a term that holds", nil, isNew + " OR holder == :a", a},
		{"missing value", nil, isNew + " OR holder = :a OR holder = :b", a},
		{"unused value", nil, isNew, a},
		{"empty values", nil, isNew, item{}},
		{"reserved word", nil, isNew + " OR state = :a", a},
	} {
		p.run(c.name, func(p partition) {
			p.expectInvalid(p.put(dynamodb.PutItemInput{
				Item:                      p.item("k", c.attributes),
				ConditionExpression:       &c.condition,
				ExpressionAttributeValues: c.values,
			}))
			p.expectItems(p.query(""))
		})
	}
}
