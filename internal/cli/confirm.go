package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/generate/update"
	"github.com/s3lambda/s3lambda/internal/shared/prompt"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
	"github.com/s3lambda/s3lambda/patterns"
)

func consequence(loss update.Loss) string {
	switch {
	case loss.StaysInOldStack:
		return "stays with the old stack. The new stack does not use it."
	case loss.Kind == patterns.QueueStore:
		return "goes away with its messages."
	case loss.IsDeleted:
		return "is deleted with all that it holds, as the stage is disposable."
	case loss.Kind == patterns.KeyStore:
		return "is left behind, and the stack can no longer read the objects that are under it."
	default:
		return "is left behind with its contents, and is no longer used."
	}
}

func warnOfLosses(out io.Writer, losses []update.Loss) {
	for _, loss := range losses {
		stacks := strings.Join(loss.Stacks, " and ")
		fmt.Fprintf(out, "In %s, the %s %s %s\n", stacks, loss.Kind, loss.Name, consequence(loss))
	}
}

// confirmByName has the user name each store, by a flag or at a prompt. asker may be nil.
func confirmByName(asker prompt.Asker, losses []update.Loss, confirmed []string) error {
	var missing []string
	for _, loss := range losses {
		store := loss.Store
		isIt := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), store.Name) }
		if slices.ContainsFunc(confirmed, isIt) {
			continue
		}
		if asker == nil {
			missing = append(missing, "--confirm "+store.Name)
			continue
		}
		typed, err := asker.Ask(prompt.Question{
			Text: fmt.Sprintf("To give up that %s, type %s:", store.Kind, store.Name),
			Help: "It " + consequence(loss),
		})
		if err != nil {
			return err
		}
		if !isIt(typed) {
			return fmt.Errorf("nothing was written, as %s was not confirmed", store.Name)
		}
	}
	if missing != nil {
		return usage.Errorf("nothing was written; to go ahead, add %s", strings.Join(missing, " "))
	}
	return nil
}
