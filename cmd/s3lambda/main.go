// Command s3lambda writes, and looks after, CDK projects that process S3 objects.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/s3lambda/s3lambda/internal/cli"
)

// version is set when a release is built.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
