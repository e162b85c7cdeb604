package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/s3lambda/s3lambda"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

func printSummary(out io.Writer, dir string, a patterns.Answers, placement scaffold.Placement) {
	fmt.Fprintf(out, "\nWrote %s in %s\n\n", a.Config.StackName, layout.Printable(dir))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range patterns.Settings {
		if s.Used(a) && s.IsSet(a) {
			fmt.Fprintf(table, "  %s\t%s\n", s.Name, strings.Join(s.Texts(a), " "))
		}
	}
	_ = table.Flush()

	printNotices(out, a)
	if readme, moved := placement["README.md"]; moved {
		fmt.Fprintf(out, "\nYour README.md is unchanged; the project's is %s.\n", readme)
	}
	if _, kept := placement[".gitignore"]; kept {
		fmt.Fprintln(out, "\nYour .gitignore is unchanged; add cdk.out/ to it.")
	}
	if advice := (project.Project{Dir: dir}).WorkspaceAdvice(); advice != "" {
		fmt.Fprintf(out, "\n%s\n", advice)
	}

	fmt.Fprintf(out, "\n%s Its settings are in config/config.go. Next:\n", codeNotice(a.Pipeline))
	if dir != "." {
		fmt.Fprintln(out, " ", layout.ShellCommand("cd", asArgument(dir)))
	}
	sample := scaffold.SampleFile(a.Pipeline)
	if sample != "README.md" {
		fmt.Fprintf(out, "  # Put a file of your own at %s first.\n", sample)
	}
	fmt.Fprintln(out, " ", layout.ShellCommand("s3lambda", "run", sample, "--key", patterns.SampleKey(a.Pipeline)))
	fmt.Fprintf(out, "  go test ./...\n  %[1]s synth\n  %[1]s bootstrap\n  %[1]s deploy\n", s3lambda.CDK)
	if a.Config.ForeignInput(a.Pipeline).Account != "" {
		// `try` would upload to someone else's bucket.
		fmt.Fprintln(out, "  s3lambda access")
		return
	}
	fmt.Fprintln(out, " ", layout.ShellCommand("s3lambda", "try", sample))
}

// asArgument keeps a folder's name from being read as a flag.
func asArgument(dir string) string {
	if strings.HasPrefix(dir, "-") {
		return "./" + dir
	}
	return dir
}

func printStages(out io.Writer, defaults settings.Config, stages []string) {
	for _, name := range stages {
		stage := project.Stages{"": defaults}.For(name)
		fmt.Fprintf(out, "\nTo deploy %[1]s, add -c stage=%[2]s. "+
			"`s3lambda update --stage %[2]s` changes its settings alone.\n",
			stage.DeployedName(), name)
		for _, problem := range stage.ValidateSharing(defaults) {
			fmt.Fprintf(out, "Before it can be deployed: %v.\n", problem)
		}
	}
}

func codeNotice(pipeline *settings.Pipeline) string {
	return "Your code goes in " + strings.Join(settings.CodeFolders(pipeline.Functions()), ", ") + "."
}

func printNotices(out io.Writer, a patterns.Answers) {
	var notices []string
	if bucket := a.Config.InputOf(a.Pipeline).Existing; bucket != "" && a.Pipeline.Pattern.OnUpload() {
		notices = append(notices, "Only new uploads to "+bucket+" are processed. For the objects that are there already,\n"+
			"run `s3lambda backfill` after you deploy.")
	}
	for _, notice := range append(notices, a.Notices()...) {
		fmt.Fprintf(out, "\n%s\n", notice)
	}
}
