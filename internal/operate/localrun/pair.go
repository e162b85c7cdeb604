package localrun

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// content identifies the bytes of an upload. Several events can name the same ones.
type content struct{ bucket, key, version, etag string }

func (i *input) content() content { return content{i.Bucket, i.Key, i.Version, i.ETag} }

func (i *input) needsFile() bool { return !i.Deleted && !i.IsFolder() }

// pairFiles gives each object a file of its own: by name where that is clear, and the rest in their order.
func pairFiles(inputs []*input, files []string, report *Report) error {
	var objects []content
	fileOf := map[content]string{}
	for _, input := range inputs {
		if _, seen := fileOf[input.content()]; !seen && input.needsFile() {
			fileOf[input.content()] = ""
			objects = append(objects, input.content())
		}
	}

	taken := pairByName(objects, files, fileOf)
	objects = slices.DeleteFunc(objects, func(object content) bool { return fileOf[object] != "" })
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return taken[file] })
	switch {
	case len(objects) > len(files):
		return usage.Errorf("the event names %s; add a FILE with the content of each, "+
			"or give --stack and no FILE to download them", describe(objects))
	case len(objects) > 0 && len(objects) < len(files):
		return usage.Errorf("the event names %s, and it is not clear which FILE is which; "+
			"give one for each object, in the event's order", describe(objects))
	case len(objects) < len(files):
		report.note("The event names no object for %s.", strings.Join(files, ", "))
	}
	for i, object := range objects {
		fileOf[object] = files[i]
		if len(objects) > 1 {
			report.note("By its position, %s stood in for %q.", files[i], object.key)
		}
	}

	for _, input := range inputs {
		if input.needsFile() {
			input.file = fileOf[input.content()]
		}
	}
	return nil
}

// pairByName pairs an object and a file if they alone end in the same path. Longer paths are tried first.
func pairByName(objects []content, files []string, fileOf map[content]string) (taken map[string]bool) {
	taken = map[string]bool{}
	deepest := 0
	for _, file := range files {
		deepest = max(deepest, len(strings.Split(filepath.ToSlash(file), "/")))
	}
	for depth := deepest; depth > 0; depth-- {
		objectsAt := map[string][]content{}
		for _, object := range objects {
			if ending, found := lastElements(object.key, depth); found && fileOf[object] == "" {
				objectsAt[ending] = append(objectsAt[ending], object)
			}
		}
		filesAt := map[string][]string{}
		for _, file := range files {
			if ending, found := lastElements(filepath.ToSlash(file), depth); found && !taken[file] {
				filesAt[ending] = append(filesAt[ending], file)
			}
		}
		for ending, named := range objectsAt {
			if len(named) == 1 && len(filesAt[ending]) == 1 {
				fileOf[named[0]] = filesAt[ending][0]
				taken[filesAt[ending][0]] = true
			}
		}
	}
	return taken
}

func lastElements(name string, count int) (ending string, found bool) {
	elements := strings.Split(name, "/")
	if len(elements) < count {
		return "", false
	}
	return path.Join(elements[len(elements)-count:]...), true
}

// describe names the first few objects.
func describe(objects []content) string {
	const most = 5
	var keys []string
	for _, object := range objects[:min(len(objects), most)] {
		keys = append(keys, strconv.Quote(object.key))
	}
	if len(objects) > most {
		keys = append(keys, fmt.Sprintf("and %d more", len(objects)-most))
	}
	return strings.Join(keys, ", ")
}
