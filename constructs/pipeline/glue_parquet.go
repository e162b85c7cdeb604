package pipeline

import (
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsglue"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// attachParquet has the job write Parquet files under glue-parquet/ in the output location.
func (g *Glue) attachParquet() {
	// The function's results follow their keys, which are unlikely to start like this.
	output := g.pipeline.output.under(g.pipeline.values.OutputPrefix + "glue-parquet/")
	// It reads files back to convert them when the columns change, and deletes those of a replaced object.
	output.grantObjects(g.Role, "s3:GetObject s3:PutObject s3:DeleteObject")
	output.grantList(g.Role)
	output.grantKey(g.Role, encrypt)
	g.loadInto(output.prefixes[0])
	g.arguments["--target-url"] = urlOf(output)

	folder := output.bucket.S3UrlForObject(&output.prefixes[0])
	g.pipeline.addOutput("ParquetUrl", folder, "The rows, as Parquet files")
	g.addCatalogTable(folder)
}

// addCatalogTable makes a database and a table, through which Athena queries the files. They hold no data.
func (g *Glue) addCatalogTable(folder *string) {
	database := awsglue.NewCfnDatabase(g.scope, jsii.String("Database"), &awsglue.CfnDatabaseProps{
		CatalogId:     awscdk.Aws_ACCOUNT_ID(),
		DatabaseInput: &awsglue.CfnDatabase_DatabaseInputProperty{Name: jsii.String(g.databaseName())},
	})
	// The partitions in a table cannot follow a change of its partition keys, so other keys make another table.
	name := strings.Join(append([]string{"records"}, g.values.Partitions...), "_by_")
	columns, partitionKeys := g.catalogColumns()
	g.Table = awsglue.NewCfnTable(g.scope, jsii.String("Table-"+name), &awsglue.CfnTableProps{
		CatalogId:    awscdk.Aws_ACCOUNT_ID(),
		DatabaseName: database.Ref(),
		TableInput: &awsglue.CfnTable_TableInputProperty{
			Name:          &name,
			TableType:     jsii.String("EXTERNAL_TABLE"),
			Parameters:    map[string]string{"EXTERNAL": "TRUE", "classification": "parquet"},
			PartitionKeys: &partitionKeys,
			StorageDescriptor: &awsglue.CfnTable_StorageDescriptorProperty{
				Columns:      &columns,
				Location:     folder,
				InputFormat:  jsii.String("org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"),
				OutputFormat: jsii.String("org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"),
				SerdeInfo: &awsglue.CfnTable_SerdeInfoProperty{
					SerializationLibrary: jsii.String("org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"),
				},
			},
		},
	})
	g.pipeline.addOutput("CatalogTable", jsii.String(g.databaseName()+"."+name), "Query the rows by this name in Athena")
	if !g.values.UpdatesCatalog() {
		return
	}

	actions := "glue:GetTable glue:UpdateTable"
	if len(partitionKeys) > 0 {
		// BatchUpdatePartition is authorized as UpdatePartition too.
		actions = "glue:GetTable glue:BatchCreatePartition glue:BatchUpdatePartition glue:UpdatePartition"
	}
	grant(g.Role, allow(actions,
		localARN("glue", "catalog"),
		localARN("glue", "database/"+g.databaseName()),
		localARN("glue", "table/"+g.databaseName()+"/"+name)))
	g.arguments["--catalog-database"] = g.databaseName()
	g.arguments["--catalog-table"] = name
	g.Role.Node().AddDependency(g.Table)
}

// databaseName is the pipeline's own in the account and region, in the letters that Athena takes unquoted.
func (g *Glue) databaseName() string {
	stack := *awscdk.Stack_Of(g.scope).StackName()
	if *awscdk.Token_IsUnresolved(stack) {
		// A nested stack has no name until it is deployed.
		stack = *awscdk.Names_UniqueId(g.scope)
	}
	return strings.ToLower(strings.ReplaceAll(stack+"_"+g.pipeline.values.Name, "-", "_"))
}

// catalogColumns lists the columns that are in the files, and those that are in their folders' names.
func (g *Glue) catalogColumns() (columns, partitionKeys []any) {
	sourceKey := settings.Column{Name: settings.SourceKeyColumn, Type: "STRING"}
	partitionKeys = make([]any, len(g.values.Partitions))
	for _, declared := range append(g.values.DeclaredColumns(), sourceKey) {
		name := strings.ToLower(declared.Name)
		column := &awsglue.CfnTable_ColumnProperty{Name: &name, Type: jsii.String(declared.CatalogType())}
		if i := slices.Index(g.values.Partitions, name); i >= 0 {
			partitionKeys[i] = column
		} else {
			columns = append(columns, column)
		}
	}
	return columns, partitionKeys
}
