package patterns

// Where the prices hold, and when they were noted.
const (
	PriceRegion = "us-east-1"
	PriceDate   = "2026-12-31"
)

// HoursPerMonth is AWS's own average.
const HoursPerMonth = 730

// LedgerUnitsPerObject counts DynamoDB's write units, of 1 kB each. An ordinary object takes two writes:
// its claim, and its finished record, which can be a little over 1 kB.
const LedgerUnitsPerObject = 3

// GB is the gigabyte that AWS bills by.
const GB = 1 << 30

// Price is a list price, without free tiers or discounts.
type Price struct {
	Item string
	USD  float64
	// Per is how many of Unit cost USD.
	Per  float64
	Unit string
	// Page is the price's page under https://aws.amazon.com/.
	Page string
	// Source is what the price was checked against.
	Source string
}

// Of is the cost of a quantity, in US dollars.
func (p *Price) Of(quantity float64) float64 { return quantity / p.Per * p.USD }

// The sources are third parties' copies of AWS's prices.
const (
	infracost   = "Infracost's test data, late 2024"
	publicPages = "Third parties' pages"
)

// Prices is every price that an estimate uses.
var Prices []*Price

func price(item string, usd, per float64, unit, service, source string) *Price {
	p := &Price{item, usd, per, unit, service + "/pricing/", source}
	Prices = append(Prices, p)
	return p
}

// The prices.
var (
	LambdaRequest    = price("Lambda requests", 0.20, 1e6, "requests", "lambda", infracost)
	LambdaCompute    = price("Lambda compute (arm64)", 0.0000133334, 1, "GB-seconds", "lambda", infracost)
	LambdaComputeX86 = price("Lambda compute (x86_64)", 0.0000166667, 1, "GB-seconds", "lambda", infracost)
	LambdaStreaming  = price("Lambda streaming past 6 MB", 0.008, 1, "GB", "lambda", publicPages)
	S3Get            = price("S3 reads", 0.40, 1e6, "requests", "s3", infracost)
	S3Put            = price("S3 writes", 5.00, 1e6, "requests", "s3", infracost)
	ObjectLambdaData = price("Object Lambda data", 0.005, 1, "GB", "s3", publicPages)
	LedgerWrite      = price("Ledger writes", 0.625, 1e6, "write units", "dynamodb", infracost)
	SQSRequest       = price("SQS requests", 0.40, 1e6, "requests", "sqs", infracost)
	SNSPublish       = price("SNS publishes", 0.50, 1e6, "requests", "sns", infracost)
	BridgeEvent      = price("EventBridge events", 1.00, 1e6, "events", "eventbridge", infracost)
	StateTransition  = price("Workflow transitions", 25.00, 1e6, "transitions", "step-functions", infracost)
	LogIngestion     = price("Logs", 0.50, 1, "GB", "cloudwatch", infracost)
	Alarm            = price("Alarms", 0.10, 1, "alarms", "cloudwatch", infracost)
	Key              = price("KMS keys", 1.00, 1, "keys", "kms", infracost)
	GlueWorkerHour   = price("Glue G.1X workers", 0.44, 1, "worker-hours", "glue", infracost)
	EndpointHour     = price("Interface endpoints", 0.01, 1, "hours", "privatelink", infracost)
)
