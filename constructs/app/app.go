// Package app runs a CDK app and names its outputs.
package app

import (
	"fmt"
	"os"
	"runtime"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

// Main synthesizes the stacks that define adds. The CDK reports a bad value by
// panicking; Main prints its message without a stack trace, and exits 1.
func Main(define func(awscdk.App)) {
	defer func() {
		cause := recover()
		jsii.Close()
		if _, bug := cause.(runtime.Error); bug {
			panic(cause)
		}
		if cause != nil {
			fmt.Fprintln(os.Stderr, cause)
			os.Exit(1)
		}
	}()
	app := awscdk.NewApp(nil)
	define(app)
	app.Synth(nil)
}
