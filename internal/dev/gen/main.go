// Command gen rewrites the files that are made from the catalogue and go.mod.
// Run it as `go generate .` at the root.
package main

import (
	"log"
	"maps"

	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
)

func main() {
	files, err := generate()
	if err == nil {
		err = disk.Apply(".", files.Changes())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() (scaffold.Files, error) {
	files, err := docs()
	if err != nil {
		return nil, err
	}
	modules, err := tidyModules()
	maps.Copy(files, modules)
	return files, err
}
