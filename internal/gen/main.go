// Command gen rewrites the files that are made from the catalogue and go.mod.
// Run it as `go generate .` at the root.
package main

import (
	"log"

	"github.com/s3lambda/s3lambda/internal/disk"
)

func main() {
	files, err := fromCatalogue()
	if err == nil {
		files["templates/go.mod.tmpl"], files["templates/go.sum.tmpl"], err = tidyModule()
	}
	if err != nil {
		log.Fatal(err)
	}
	if err := disk.Apply(".", files.Changes()); err != nil {
		log.Fatal(err)
	}
}
