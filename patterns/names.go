package patterns

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/module"
	"golang.org/x/text/unicode/norm"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

const (
	fallbackName   = "s3-pipeline"
	maxDerivedName = 60
)

// standardRoots cannot start a module's path: its packages would be taken for Go's own.
var standardRoots = strings.Fields(`all archive bufio builtin bytes cmd cmp compress container context crypto
	database debug embed encoding errors expvar flag fmt go hash html image index internal io iter log main maps
	math mime net os path plugin reflect regexp runtime slices sort std strconv strings structs sync syscall
	testing text time tool toolchain unicode unique unsafe vendor weak work C`)

// dependencies are where a project's own requirements live.
var dependencies = []string{"github.com/aws/", "github.com/cdklabs/", "golang.org/x/"}

// words splits a folder's name into runs of ASCII letters and digits.
func words(folder string) []string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(folder))
	return strings.FieldsFunc(unaccented[:min(len(unaccented), maxDerivedName)], func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func moduleFor(folder string) string {
	path := "example.com/" + strings.ToLower(strings.Join(words(folder), "-"))
	if _, major, _ := module.SplitPathVersion(path); major != "" || whyNoModule(path) != "" {
		return "example.com/" + fallbackName
	}
	return path
}

func stackNameFor(folder string) string {
	var name strings.Builder
	for _, word := range words(folder) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	if !settings.StackNamePattern.MatchString(name.String()) {
		return "S3Pipeline" + name.String()
	}
	return name.String()
}

func parseModule(path string) (string, error) {
	if reason := whyNoModule(path); reason != "" {
		return "", fmt.Errorf("%q cannot be the module's path: %s; write it like example.com/team/uploads", path, reason)
	}
	return path, nil
}

func whyNoModule(path string) string {
	elements := strings.Split(path, "/")
	_, _, validVersion := module.SplitPathVersion(path)
	switch {
	case len(path) > 200:
		return "it is over 200 characters"
	case module.CheckImportPath(path) != nil:
		return "Go takes only letters, digits and -._~ between its slashes, and no name that Windows reserves"
	case !validVersion:
		return "Go would read its end as a malformed version"
	case slices.Contains(standardRoots, elements[0]), slices.Contains(elements, "vendor"):
		return "Go reserves part of it"
	case slices.ContainsFunc(dependencies, func(d string) bool { return strings.HasPrefix(path, d) }):
		return "the project's dependencies live there"
	}
	return ""
}
