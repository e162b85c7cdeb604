package localrun

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/localglue"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// job is the work of one pipeline.
type job struct {
	pipeline   *settings.Pipeline
	deliveries []delivery
}

// delivery is one upload or, if it has a saved event, all the uploads in that.
type delivery struct {
	inputs []*input
	// consumer is empty if the delivery is for every consumer.
	consumer string
	// saved is an event that goes to the function exactly as it is.
	saved []byte
	// reader is what a saved event of Object Lambda says of the reader's request, such as a range.
	reader json.RawMessage
}

// input is an upload, and the file with its content. A deletion and a folder's marker have no file.
type input struct {
	event.Upload
	file string
	// headers is nil unless the object was downloaded.
	headers map[string]string
}

func inputsOf(jobs []*job) []*input {
	var inputs []*input
	for _, job := range jobs {
		for _, delivery := range job.deliveries {
			inputs = append(inputs, delivery.inputs...)
		}
	}
	return inputs
}

// deliveriesTo leaves out what is meant for other consumers.
func (j *job) deliveriesTo(function settings.Function) []delivery {
	return slices.DeleteFunc(slices.Clone(j.deliveries), func(d delivery) bool {
		return d.consumer != "" && d.consumer != function.Consumer
	})
}

// functions lists those that have something to do.
func (j *job) functions() []settings.Function {
	isIdle := func(f settings.Function) bool { return len(j.deliveriesTo(f)) == 0 }
	return slices.DeleteFunc(j.pipeline.Functions(), isIdle)
}

// planner shares out the files among the pipelines.
type planner struct {
	config settings.Config
	// candidates is every pipeline, or the one that was asked for.
	candidates []*settings.Pipeline
	report     *Report
	jobs       []*job
}

func plan(config settings.Config, options Options, report *Report) ([]*job, error) {
	p := planner{config: config, candidates: config.Pipelines, report: report}
	if options.Pipeline != "" {
		chosen := config.Find(options.Pipeline)
		if chosen == nil {
			return nil, usage.Errorf("--pipeline: there is no pipeline %q; use one of %s",
				options.Pipeline, strings.Join(config.PipelineNames(), ", "))
		}
		p.candidates = []*settings.Pipeline{chosen}
	}
	for _, file := range options.Files {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return nil, usage.Errorf("%s is not a file; name files, such as samples/*", file)
		}
	}

	if info, err := os.Stat(options.With); options.With != "" && (err != nil || !info.IsDir()) {
		return nil, usage.Errorf("--with: %s is not a folder; name one whose files have the objects' keys as their paths", options.With)
	}

	if options.Event != nil {
		err := p.addSavedEvents(options)
		return p.jobs, err
	}
	if err := p.addFiles(options.Files, options.Key); err != nil {
		return nil, err
	}
	err := p.addUploads(options.Objects, p.candidates, "")
	return p.jobs, err
}

// PlanGlue chooses among the pipelines that have a Glue job, and returns the key of each file.
func PlanGlue(config settings.Config, options Options) (_ *settings.Pipeline, files []localglue.File, _ error) {
	config.Pipelines = keep(config.Pipelines, func(p *settings.Pipeline) bool { return p.Glue != nil })
	if len(config.Pipelines) == 0 {
		return nil, nil, usage.Errorf("--glue: the project has no Glue job; add one with `s3lambda update --glue s3`")
	}
	jobs, err := plan(config, options, &Report{})
	if len(jobs) > 1 || options.Pipeline != "" && config.Find(options.Pipeline) == nil {
		err = usage.Errorf("--pipeline: name one that has a Glue job: %s", namesOf(config.Pipelines))
	}
	if err != nil {
		return nil, nil, err
	}
	for _, in := range inputsOf(jobs) {
		files = append(files, localglue.File{Key: in.Key, Path: in.file})
	}
	return jobs[0].pipeline, files, nil
}

func (p *planner) addFiles(files []string, keyOrFolder string) error {
	isFolder := keyOrFolder == "" || strings.HasSuffix(keyOrFolder, "/")
	if !isFolder && len(files) > 1 {
		return usage.Errorf("--key %s can name only one file; end it with / to make it their folder", keyOrFolder)
	}
	fileOf := map[string]string{}
	for i, file := range files {
		keyIn := func(pipeline *settings.Pipeline) string { return keyOf(file, keyOrFolder, pipeline) }
		pipeline, err := p.choose(cmp.Or(keyOrFolder, file), p.candidates, keyIn)
		if err != nil {
			return err
		}
		key := keyIn(pipeline)
		if len(key) > contract.MaxKeyBytes || !utf8.ValidString(key) {
			return usage.Errorf("%.60q cannot be a key; use --key to give one of at most %d bytes of UTF-8",
				key, contract.MaxKeyBytes)
		}
		if earlier, taken := fileOf[key]; taken {
			return usage.Errorf("%s and %s would both have the key %s; rename one, or run them apart", earlier, file, key)
		}
		fileOf[key] = file

		upload := event.Upload{Key: key, Version: fmt.Sprint("local-", i+1), Sequencer: fmt.Sprintf("%018X", i+1)}
		p.add(pipeline, delivery{inputs: []*input{{Upload: upload, file: file}}})
	}
	return nil
}

// keyOf is the key that a file stands for in a pipeline, given the value of --key.
func keyOf(file, keyOrFolder string, pipeline *settings.Pipeline) string {
	switch {
	case keyOrFolder == "":
		return pipeline.Filter().Place(filepath.Base(file))
	case strings.HasSuffix(keyOrFolder, "/"):
		return keyOrFolder + filepath.Base(file)
	default:
		return keyOrFolder
	}
}

// choose returns the pipeline whose filter takes the key. An only candidate is chosen whatever its filter.
func (p *planner) choose(
	subject string, candidates []*settings.Pipeline, keyIn func(*settings.Pipeline) string,
) (*settings.Pipeline, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	matching := keep(candidates, func(c *settings.Pipeline) bool { return c.Filter().Matches(keyIn(c)) })
	// A file is more likely an upload than another pipeline's result.
	matching = prefer(matching, func(c *settings.Pipeline) bool { return c.From == "" })
	switch len(matching) {
	case 1:
		return matching[0], nil
	case 0:
		return nil, usage.Errorf("no pipeline's filter takes %s; "+
			"give it another key with --key, or use --pipeline with one of %s", subject, namesOf(candidates))
	default:
		return nil, usage.Errorf("%s could go to more than one pipeline; use --pipeline with one of %s",
			subject, namesOf(matching))
	}
}

func keep(pipelines []*settings.Pipeline, wanted func(*settings.Pipeline) bool) []*settings.Pipeline {
	return slices.DeleteFunc(slices.Clone(pipelines), func(p *settings.Pipeline) bool { return !wanted(p) })
}

// prefer is keep, unless that would leave none.
func prefer(pipelines []*settings.Pipeline, wanted func(*settings.Pipeline) bool) []*settings.Pipeline {
	if preferred := keep(pipelines, wanted); len(preferred) > 0 {
		return preferred
	}
	return pipelines
}

func namesOf(pipelines []*settings.Pipeline) string {
	return strings.Join(settings.Config{Pipelines: pipelines}.PipelineNames(), ", ")
}

func (p *planner) add(pipeline *settings.Pipeline, d delivery) {
	for _, input := range d.inputs {
		if !pipeline.Filter().Matches(input.Key) {
			p.report.note("On AWS the filter would pass over %q; --key sets another key.", input.Key)
		}
	}
	index := slices.IndexFunc(p.jobs, func(j *job) bool { return j.pipeline == pipeline })
	if index < 0 {
		index = len(p.jobs)
		p.jobs = append(p.jobs, &job{pipeline: pipeline})
	}
	p.jobs[index].deliveries = append(p.jobs[index].deliveries, d)
}
