// Package teststack gives tests a deployed stack whose clients answer from memory.
// Each resource is deployed under its logical id.
package teststack

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"go.yaml.in/yaml/v3"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/localledger"
)

// templates has Uploads and Glue.
//
//go:embed templates
var templates embed.FS

// Account is what the clients answer from. Change its fields only while no command runs.
type Account struct {
	Stack *deployed.Stack
	// Variables are what Lambda has for every function.
	Variables map[string]string
	// Metrics has sums, by "FUNCTION METRIC".
	Metrics map[string]float64
	// Executions are a state machine's runs, newest first.
	Executions []sfntypes.ExecutionListItem
	// Objects are those of the input bucket, by key.
	Objects map[string]*Object
	// Results has the upload that each stored result came from, by its s3:// address.
	Results map[string]event.Upload
	// Disabled has the ids of the mappings, rules, functions and notifications that are switched off.
	Disabled map[string]bool
	// OnSend may refuse, or act on, what is sent to a function, a queue, a topic or a state machine.
	OnSend func(Sent) error
	// LogPageSize is how many lines a search looks through for one page.
	LogPageSize int

	lock     sync.Mutex
	template string
	ids      []types.StackResourceSummary
	queues   map[string][]*message
	depths   map[string]deployed.Depth
	denied   sync.Map
	lastID   int
	sent     []Sent
	logs     map[string][]logEvent
	searches []LogSearch
}

// Run calls test with a stack made from one of the templates, under synctest's clock.
func Run(t *testing.T, template string, test func(*testing.T, *Account)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		// The clock starts in 2000, which is before what CloudWatch Logs can search.
		time.Sleep(time.Until(time.Date(2026, time.June, 1, 12, 0, 0, 0, time.UTC)))
		test(t, New(t, template))
	})
}

// New returns an account that has a stack made from one of the templates.
func New(t testing.TB, template string) *Account {
	t.Helper()
	a := &Account{
		Variables:   map[string]string{"INPUT_BUCKET": "Input", "OUTPUT_BUCKET": "Output", "PIPELINE_BUILD": "current"},
		Metrics:     map[string]float64{},
		depths:      map[string]deployed.Depth{},
		Disabled:    map[string]bool{},
		Objects:     map[string]*Object{},
		Results:     map[string]event.Upload{},
		LogPageSize: 10_000,
		queues:      map[string][]*message{},
		logs:        map[string][]logEvent{},
	}
	err := a.load(template)
	if err == nil {
		clients := Answering(a.Answer)
		clients.DynamoDB = &localledger.Table{}
		a.Stack, err = deployed.Open(t.Context(), clients, template)
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func (a *Account) load(name string) error {
	paths, _ := fs.Glob(templates, "templates/"+name+".*") // The pattern is valid.
	content, err := templates.ReadFile(strings.Join(paths, ""))
	if err != nil {
		return err
	}
	var template map[string]map[string]any
	if err := yaml.Unmarshal(content, &template); err != nil {
		return err
	}
	for id := range template["Resources"] {
		a.ids = append(a.ids, types.StackResourceSummary{LogicalResourceId: &id, PhysicalResourceId: &id})
	}
	a.template = string(content)
	return nil
}

// Expect fails unless text has each phrase, whatever the spacing.
func Expect(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

// Choose narrows the stack to one pipeline.
func (a *Account) Choose(t testing.TB, pipeline string) {
	t.Helper()
	if err := a.Stack.Choose(pipeline); err != nil {
		t.Fatal(err)
	}
}
