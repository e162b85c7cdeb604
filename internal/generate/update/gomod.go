package update

import (
	"errors"
	"fmt"
	"go/version"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/patterns"
)

// require gives the module what our code and a starter need. starter may be nil.
func (p *Project) require(starter *patterns.Starter) error {
	wanted, err := p.scaffold().Requirements(starter)
	if err != nil {
		return err
	}
	// What the project has got once is not forced on it again, since `go mod tidy` may have dropped some of it.
	hash := p.record.Hash(string(wanted["go.mod"]))
	if hash == p.record.Requirements {
		return nil
	}
	if starter == nil {
		p.record.Requirements = hash
	}

	goMod, goSum := p.files.get(p.moduleFile("go.mod")), p.files.get(p.moduleFile("go.sum"))
	merged, changed, err := mergeGoMod(goMod.text, string(wanted["go.mod"]))
	if err != nil || !changed {
		return err
	}
	goMod.set(merged, Merged)
	goSum.set(mergeGoSum(goSum.text, string(wanted["go.sum"])), Merged)
	return nil
}

// mergeGoMod adds and raises requirements. It never lowers or removes one, which the user's code may have too.
func mergeGoMod(yoursText, generatedText string) (merged string, changed bool, err error) {
	yours, yoursErr := modfile.Parse("go.mod", []byte(yoursText), nil)
	generated, err := modfile.Parse("the new go.mod", []byte(generatedText), nil)
	if err = errors.Join(yoursErr, err); err != nil {
		return "", false, fmt.Errorf("nothing was written; correct this first: %w", err)
	}

	var errs []error
	if yours.Go == nil || version.Compare("go"+yours.Go.Version, "go"+generated.Go.Version) < 0 {
		errs = append(errs, yours.AddGoStmt(generated.Go.Version))
		changed = true
	}
	if yours.Toolchain != nil && version.Compare(yours.Toolchain.Name, "go"+yours.Go.Version) <= 0 && changed {
		// The go command would refuse to build until this line was gone.
		yours.DropToolchainStmt()
	}
	for _, wanted := range generated.Require {
		have := slices.IndexFunc(yours.Require, func(r *modfile.Require) bool { return r.Mod.Path == wanted.Mod.Path })
		switch {
		case have < 0:
			yours.AddNewRequire(wanted.Mod.Path, wanted.Mod.Version, wanted.Indirect)
			changed = true
		case semver.Compare(yours.Require[have].Mod.Version, wanted.Mod.Version) < 0:
			errs = append(errs, yours.AddRequire(wanted.Mod.Path, wanted.Mod.Version))
			changed = true
		}
	}
	yours.SetRequireSeparateIndirect(slices.Clone(yours.Require))
	yours.Cleanup()
	formatted, err := yours.Format()
	return string(formatted), changed, errors.Join(append(errs, err)...)
}

// mergeGoSum keeps every checksum; `go mod tidy` drops those that are not needed.
func mergeGoSum(yours, generated string) string {
	lines := strings.FieldsFunc(yours+"\n"+generated, func(r rune) bool { return r == '\n' })
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n") + "\n"
}

// rename gives the module another path, in go.mod and in every import.
func (p *Project) rename(module string) error {
	if module == p.record.Module {
		return nil
	}
	if p.moduleFile("go.mod") != "go.mod" || p.record.ExistingApp {
		return errors.New("--module: this module is your app's own; rename it yourself, and `s3lambda update` will follow")
	}
	goMod := p.files.get("go.mod")
	parsed, err := modfile.Parse("go.mod", []byte(goMod.text), nil)
	if err != nil {
		return err
	}
	if err := parsed.AddModuleStmt(module); err != nil {
		return err
	}
	formatted, err := parsed.Format()
	goMod.set(string(formatted), Edited)
	p.moveImports(module)
	return err
}

// moveImports has the project's files, and the record, import its packages from another module's path.
func (p *Project) moveImports(module string) {
	names, from := p.files.goFiles(), p.record.Module
	if module == from {
		return
	}
	// Another module may have a path below this one's, so only the project's own packages move.
	folders := map[string]bool{}
	for _, name := range names {
		folders[path.Dir(name)] = true
	}
	move := func(imported string) string {
		if folder, isWithin := strings.CutPrefix(imported, from+"/"); isWithin && folders[folder] {
			return module + "/" + folder
		}
		return imported
	}
	for _, name := range names {
		file := p.files.get(name)
		file.set(gosource.MoveImports(file.text, move), Edited)
	}
	for _, texts := range []map[string]string{p.record.Templates, p.record.Files} {
		for name, text := range texts {
			if path.Ext(name) == ".go" {
				texts[name] = gosource.MoveImports(text, move)
			}
		}
	}
	p.record.Module = module
}
