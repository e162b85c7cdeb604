package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/operate/localrun"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/textfile"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// maxEventMiB has room for a listing of many thousand messages.
const maxEventMiB = 64

type runFlags struct {
	*accountFlags
	// options has what stays the same from one run to the next.
	options localrun.Options
	event   string
	watch   bool
	glue    bool
	// useStack is true if --stack was given, with a name or without.
	useStack bool
}

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE...",
		Short: "Try your code on local files",
		Long: `Build your code for this machine, serve the files to it as S3 objects, and send
it the events that its pattern would. Results always stay on this machine.
Your code gets your AWS credentials only with --stack. With that flag a FILE can
also be an s3:// address, and --event needs none: the objects are downloaded.`,
		Example: `  s3lambda run README.md
  s3lambda run orders.csv --key 'incoming/dt=2026/orders.csv' --out results
  s3lambda run photo.jpg --pipeline photos --watch
  s3lambda run --glue orders.csv --out rows
  s3lambda run orders.csv --event failed.json
  s3lambda run orders.csv --endpoint http://127.0.0.1:4566 --env TABLE_NAME=rows
  s3lambda run s3://my-uploads/incoming/orders.csv --stack --stage dev`,
	}
	f := &runFlags{accountFlags: addStageFlags(command)}
	f.options.Env, f.options.Headers.Metadata = map[string]string{}, map[string]string{}
	flags := command.Flags()
	flags.Lookup("stage").Usage = "Use the settings of the stage of this `NAME`."
	flags.Lookup("pipeline").Usage = "The pipeline's `NAME`. (default: the one whose filter takes the key)"
	flags.StringVar(&f.options.Key, "key", "",
		"The object's `KEY` or, ending in /, the folder of all. (default: the prefix and the file's name)")
	flags.StringVar(&f.options.Headers.ContentType, "content-type", "", "The object's content `TYPE`. (default: by its key)")
	flags.StringVar(&f.options.Headers.ContentEncoding, "content-encoding", "", "The object's content `ENCODING`, such as gzip.")
	flags.Var(pairsFlag{f.options.Headers.Metadata, metadataName}, "metadata", "Give the object metadata, as `NAME=VALUE`. Repeat it for more.")
	flags.StringVar(&f.options.With, "with", "", "Also put the files under `DIR` in the bucket, with no events. Their paths there are their keys.")
	flags.StringVar(&f.options.OutDir, "out", "", "Save the results under `DIR`.")
	flags.StringVar(&f.event, "event", "",
		"Replay the event in `FILE`, or those that redrive --dry-run --format json listed there.")
	flags.Var(pairsFlag{f.options.Env, variableName}, "env", "Give your code a variable, as `NAME=VALUE`. Repeat it for more.")
	flags.StringVar(&f.options.Endpoint, "endpoint", "", "Send your code's own AWS calls to the emulator at `URL`.")
	flags.StringVar(&f.stack, "stack", "",
		"Give your code your AWS credentials and the deployed function's variables. The stack's `NAME` is optional.")
	flags.Lookup("stack").NoOptDefVal = projectsStack
	flags.BoolVar(&f.watch, "watch", false, "Run again each time that you save the code or one of the files.")
	flags.BoolVar(&f.glue, "glue", false,
		"Run the Glue job in place of the functions, and write its rows under --out. It needs Python and Java.")

	command.RunE = func(command *cobra.Command, args []string) error {
		return f.run(command, f.takeStackName(args))
	}
	return command
}

func (f *runFlags) run(command *cobra.Command, files []string) error {
	err := f.complete(files)
	if err == nil && f.glue {
		err = checkGlueFlags(command)
	}
	if err != nil {
		return err
	}
	found, err := project.Find()
	if err != nil {
		return err
	}
	if f.useStack {
		fmt.Fprintln(command.ErrOrStderr(), stackWarning)
	}
	if !f.watch {
		_, err := f.runOnce(command, found)
		return err
	}

	watched := slices.Clone(f.options.Files)
	if f.event != "" {
		watched = append(watched, f.event)
	}
	return localrun.Watch(command.Context(), found.Dir, watched, func() []string {
		saved, err := f.runOnce(command, found)
		if command.Context().Err() != nil {
			return nil
		}
		if err != nil {
			fmt.Fprintln(command.ErrOrStderr(), "s3lambda:", err)
		}
		fmt.Fprintln(command.ErrOrStderr(), "\nWaiting for a change. Ctrl-C stops.")
		return saved
	})
}

// complete checks the flags, and takes the files into the options.
func (f *runFlags) complete(files []string) (err error) {
	f.options.Pipeline, f.options.Region = f.pipeline, f.region
	switch {
	case f.event == "" && len(files) == 0:
		return usage.Errorf("name a file to try, as in `s3lambda run README.md`")
	case f.event != "" && f.options.Key != "":
		return usage.Errorf("--key: the event names its own keys; remove one of the two flags")
	case f.options.Endpoint != "" && f.useStack:
		return usage.Errorf("--endpoint: with --stack, calls go where your AWS configuration says; " +
			"remove one of the two flags, or set AWS_ENDPOINT_URL for a stack on an emulator")
	case f.options.Endpoint != "" && !isHTTPAddress(f.options.Endpoint):
		return usage.Errorf("--endpoint: %q is not a URL; write it like http://127.0.0.1:4566", f.options.Endpoint)
	case f.profile != "" && !f.useStack:
		return usage.Errorf("--profile: your code gets credentials only with --stack; add that, or remove --profile")
	}
	f.options.Files, f.options.Objects, err = f.splitFiles(files)
	return cmp.Or(checkStages(f.stage), err)
}

func variableName(name string) (string, error) {
	if contract.IsOurVariable(name) {
		return "", fmt.Errorf("%s is the pipeline's own variable, and cannot be set; remove the flag", name)
	}
	return name, nil
}

// headerName is what HTTP takes in the name of a header.
var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// metadataName is the name as S3 keeps it.
func metadataName(name string) (string, error) {
	if !headerName.MatchString(name) {
		return "", errors.New("write it as NAME=VALUE, with a name such as uploaded-by")
	}
	return strings.TrimPrefix(strings.ToLower(name), "x-amz-meta-"), nil
}

func isHTTPAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// runOnce reads the settings and the event afresh, runs the code and prints the report.
// It returns the files that it saved.
func (f *runFlags) runOnce(command *cobra.Command, found project.Project) ([]string, error) {
	ctx, options := command.Context(), f.options
	var err error
	options.Event, err = f.readEvent()
	if err != nil {
		return nil, err
	}
	config, err := readSettings(command, f.stage)
	if err != nil {
		return nil, err
	}
	f.config = &config
	if err := f.config.Validate().Err(); err != nil {
		return nil, fmt.Errorf("the project's settings would not deploy:\n%w", err)
	}
	if f.glue {
		return nil, runGlue(command, found, *f.config, options)
	}
	if f.useStack {
		options.Deployed, err = f.openStack(ctx)
		if err != nil {
			return nil, err
		}
	}
	options.Logs = io.Discard
	if !f.output.isJSON() {
		options.Logs = &localrun.LogPrinter{Out: command.OutOrStdout()}
	}

	report, err := localrun.Run(ctx, found, *f.config, options)
	if report == nil {
		return nil, err
	}
	printErr := f.output.print(report, func() { report.Print(command.OutOrStdout()) })
	return report.SavedFiles(), errors.Join(report.Err(), err, printErr)
}

func (f *runFlags) readEvent() ([]byte, error) {
	if f.event == "" {
		return nil, nil
	}
	content, err := textfile.Read(f.event, maxEventMiB)
	if err != nil {
		return nil, usage.Errorf("--event: %w", err)
	}
	if err := json.Unmarshal(content, new(json.RawMessage)); err != nil {
		return nil, usage.Errorf("--event: %s is not JSON (%w); "+
			"save one event, or what `redrive --dry-run --format json` prints", f.event, err)
	}
	return content, nil
}
