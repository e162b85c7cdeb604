//go:build e2e

// Command stacks synthesizes many generated stacks in one process, under
// cdk-nag. The test adds them to this package with `go run -overlay`.
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/s3lambda/s3lambda/constructs/app"
)

var stacks = map[string]func(constructs.Construct, string) awscdk.Stack{}

func main() {
	app.Main(func(root awscdk.App) {
		for name, newStack := range stacks {
			newStack(root, name)
		}
		reports := &cdknag.NagPackProps{ReportFormats: &[]cdknag.NagReportFormat{cdknag.NagReportFormat_JSON}}
		awscdk.Aspects_Of(root).Add(cdknag.NewAwsSolutionsChecks(reports), nil)
		awscdk.Aspects_Of(root).Add(cdknag.NewServerlessChecks(reports), nil)
	})
}
