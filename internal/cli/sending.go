package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/shared/prompt"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// sendingFlags are what `redrive` and `backfill` share: each chooses objects, and asks before it sends their events.
type sendingFlags struct {
	*accountFlags
	keys, prefixes []string
	dryRun, yes    bool
	// asker is nil without a terminal.
	asker prompt.Asker
}

func (f *sendingFlags) addTo(command *cobra.Command, dryRunUsage string) {
	f.accountFlags = addAccountFlags(command)
	flags := command.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, dryRunUsage)
	flags.StringArrayVar(&f.keys, "key", nil, "Only the object with this `KEY`. Repeat it for more.")
	flags.StringArrayVar(&f.prefixes, "prefix", nil, "Only the keys that start with `TEXT`. Repeat it for more.")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask first.")
}

// prepare checks the flags, and refuses to go on without a terminal if there will be a question.
func (f *sendingFlags) prepare() error {
	if err := cmp.Or(checkKeyFlag(f.command, "key", f.keys...), checkKeyFlag(f.command, "prefix", f.prefixes...)); err != nil {
		return err
	}
	f.asker = prompt.Open(f.command.InOrStdin(), f.output.progress())
	switch {
	case len(f.keys) > 0 && len(f.prefixes) > 0:
		return usage.Errorf("--key and --prefix each choose the objects; remove one of the two")
	case f.asker == nil && !f.dryRun && !f.yes:
		return usage.Errorf("there is no terminal to confirm on; add --yes to go ahead, or --dry-run to look first")
	}
	return nil
}

// agree asks a yes-or-no question, and fails with the text of refusal unless the answer is yes.
func (f *sendingFlags) agree(question, help, refusal string) error {
	agreed, err := prompt.Confirm(f.asker, question, help)
	if err == nil && !agreed {
		return errors.New(refusal)
	}
	return err
}
