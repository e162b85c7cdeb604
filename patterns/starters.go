package patterns

// Starters lists the values of --starter. The first is the default.
var Starters = []*Starter{
	{
		Name:          "checksum",
		About:         "Write each object's size and SHA-256",
		Folder:        "functions/process",
		PythonFolder:  "functions/starters/python/checksum",
		StoresResults: true,
	},
	{
		Name:          "thumbnail",
		About:         "Make thumbnails of JPEG, PNG and WebP images",
		Folder:        "functions/starters/thumbnail",
		StoresResults: true,
		Given: Given{
			"suffix":  {".jpg", ".jpeg", ".png", ".webp", ".JPG", ".JPEG", ".PNG", ".WEBP"},
			"memory":  {"2048"},
			"timeout": {"2m"},
		},
	},
	{
		Name:          "unzip",
		About:         "Unpack zip archives",
		Folder:        "functions/starters/unzip",
		StoresResults: true,
		Given: Given{
			"suffix":  {".zip", ".ZIP"},
			"memory":  {"1024"},
			"timeout": {"15m"},
		},
	},
	{
		Name:   "csv-to-dynamodb",
		About:  "Load the rows of CSV files into a DynamoDB table",
		Folder: "functions/starters/csv-to-dynamodb",
		Given: Given{
			"suffix":    {".csv", ".CSV"},
			"memory":    {"1024"},
			"timeout":   {"15m"},
			"no-output": {"true"},
		},
		Stack: tableStack,
		StackImports: []string{
			"github.com/aws/aws-cdk-go/awscdk/v2",
			"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb",
			"github.com/aws/jsii-runtime-go",
		},
	},
	{
		Name:         "none",
		About:        "Only log each upload, and leave it unread",
		Folder:       "functions/starters/none",
		PythonFolder: "functions/starters/python/none",
	},
}

const tableStack = `// This table gets the rows of each CSV file. Its key is keyColumn in the function's code.
table${ID} := awsdynamodb.NewTable(stack, jsii.String("${ID}Table"), &awsdynamodb.TableProps{
	PartitionKey:  &awsdynamodb.Attribute{Name: jsii.String("id"), Type: awsdynamodb.AttributeType_STRING},
	BillingMode:   awsdynamodb.BillingMode_PAY_PER_REQUEST,
	RemovalPolicy: awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE,
})
loader${ID} := ${FUNCTION}
table${ID}.Grant(loader${ID}, jsii.String("dynamodb:BatchWriteItem"))
loader${ID}.AddEnvironment(jsii.String("TABLE_NAME"), table${ID}.TableName(), nil)
pipeline.Output(stack, "${ID}TableName", table${ID}.TableName(), "The table that gets the rows.")
`
