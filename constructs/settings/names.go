package settings

import (
	"io/fs"
	"regexp"
	"strings"
)

const (
	maxNameLength = 30
	// maxStackName leaves room for a stage within CloudFormation's 128 characters.
	maxStackName = 115
)

var (
	namePattern = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	// Go or Windows gives these a meaning as the name of a folder.
	reservedFolder = regexp.MustCompile(`^(internal|vendor|testdata|con|prn|aux|nul|com\d|lpt\d)$`)
	folderPattern  = regexp.MustCompile(`^[\w.~/-]+$`)
	// StackNamePattern is what CloudFormation takes.
	StackNamePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	stagePattern     = regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`)
)

// checkNames refuses names that cannot be a folder, a prefix and a logical id at once.
func (p *Problems) checkNames(field, kind string, names []string) {
	if len(names) < NamesRange.Min || len(names) > NamesRange.Max {
		p.Addf(field, "%d %ss is out of range; name %s", len(names), kind, NamesRange)
		return
	}
	seen := map[string]string{}
	for _, name := range names {
		earlier, clashes := seen[Title(name)]
		switch {
		case !namePattern.MatchString(name) || len(name) > maxNameLength:
			p.Addf(field, "%q cannot name a %s; give each on its own, in up to %d of a-z, 0-9 and -, starting with a letter",
				name, kind, maxNameLength)
		case reservedFolder.MatchString(name):
			p.Addf(field, "%q cannot name a folder of code; use another name, such as %s-files", name, name)
		case clashes:
			p.Addf(field, "%q and %q would name the same resources; rename one", earlier, name)
		}
		seen[Title(name)] = name
	}
}

// checkFolder accepts an empty folder, which stands for the default.
func (p *Problems) checkFolder(field, folder string) {
	if folder == "" {
		return
	}
	if !fs.ValidPath(folder) || !folderPattern.MatchString(folder) || folder == "." || strings.HasPrefix(folder, "-") {
		p.Addf(field, "%q is not a folder of the project; write it like functions/process/photos", folder)
	}
}

// ValidateStage refuses a stage that cannot be part of a resource's name. Empty means no stage.
func ValidateStage(stage string) Problems {
	var problems Problems
	if stage != "" && !stagePattern.MatchString(stage) {
		problems.Addf("Stage", "%q cannot be part of a name; use up to 12 of a-z and 0-9, starting with a letter", stage)
	}
	return problems
}
