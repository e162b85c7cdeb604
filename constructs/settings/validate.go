package settings

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/functions/contract"
)

var (
	accountID        = regexp.MustCompile(`^\d{12}$`)
	regionName       = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	variableName     = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]+$`)
	logRetentionDays = []int{
		1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
	}
)

// Validate is the one validator: the command and `cdk synth` both call it.
func (c Config) Validate() Problems {
	problems := ValidateStage(c.Stage)
	if !StackNamePattern.MatchString(c.StackName) || len(c.StackName) > maxStackName {
		problems.Addf("StackName", "%q cannot name a stack; "+
			"use up to %d letters, digits and hyphens, starting with a letter",
			c.StackName, maxStackName)
	}
	problems.checkAccount("Account", c.Account)
	if c.Region != "" && !regionName.MatchString(c.Region) {
		problems.Addf("Region", "%q is not a region; write it like eu-west-1", c.Region)
	}
	problems.checkExistingBucket(c.Bucket, c.BucketKey, c.BucketAccount)
	problems.checkEncryption(c.Encryption)
	problems.checkEmail(c.AlarmEmail)
	problems = append(problems, c.validateCompany()...)
	if c.Region != "" {
		problems = append(problems, c.ValidateRegion(c.Region)...)
	}
	problems.checkNames("Pipelines", "pipeline", c.PipelineNames())

	for _, pipeline := range c.Pipelines {
		problems = append(problems, pipeline.validate().of(pipeline)...)
	}
	return append(problems, c.validateRoutes()...)
}

func (p *Pipeline) validate() Problems {
	problems := slices.Concat(p.validateFilter(), p.validateFunction(), p.validateCode(), p.validatePattern(), p.validateUnused())
	problems.checkExistingBucket(p.Bucket, p.BucketKey, p.BucketAccount)
	problems.checkPrefix("OutputPrefix", p.OutputPrefix)
	problems.checkExpectEvery(p.ExpectEvery)
	checkChoice(&problems, "Via", p.Via, Notification, EventBridge)
	if p.VPC != nil {
		problems = append(problems, p.VPC.validate(p)...)
	}
	if p.Glue != nil {
		problems = append(problems, p.Glue.Validate()...)
	}
	return problems
}

func (p *Pipeline) validateFunction() Problems {
	var problems Problems
	problems.checkFolder("Code", p.Code)
	checkRange(&problems, "Timeout", p.Timeout, TimeoutRange)
	checkRange(&problems, "MemoryMB", p.MemoryMB, MemoryRange)
	checkRange(&problems, "TmpMB", p.TmpMB, TmpRange)
	checkChoice(&problems, "Arch", p.Arch, ARM64, X8664)
	if !slices.Contains(logRetentionDays, p.LogRetentionDays) {
		problems.Addf("LogRetentionDays", "CloudWatch cannot keep logs for %d days; use one of %s",
			p.LogRetentionDays, strings.Trim(fmt.Sprint(logRetentionDays), "[]"))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Environment)) {
		switch {
		case !variableName.MatchString(name):
			problems.Addf("Environment",
				"Lambda refuses the name %q; use two or more letters, digits and _, starting with a letter", name)
		case contract.IsOurVariable(name):
			problems.Addf("Environment", "the pipeline sets %s itself; use another name", name)
		}
	}

	owners := map[string]string{}
	for _, function := range p.Functions() {
		if owner, taken := owners[function.ID]; taken && owner != function.Name() {
			problems.Addf("FunctionID", "%s and %s both have the id %q; "+
				"give each its own", owner, function.Name(), function.ID)
		}
		owners[function.ID] = function.Name()
	}
	return problems
}

// validatePattern holds the pipeline to the limits of the services that its pattern uses.
func (p *Pipeline) validatePattern() Problems {
	var problems Problems
	if !p.Pattern.Known() {
		problems.Addf("Pattern", "%q is not a pattern; use %s", p.Pattern, PatternNames(Pattern.Known))
	}
	if p.Pattern.Queued() {
		problems = p.validateQueue()
	}
	if p.Pattern.HasConsumers() {
		var names []string
		for _, consumer := range p.Consumers {
			names = append(names, consumer.Name)
			problems.checkFolder("Consumers", consumer.Code)
		}
		problems.checkNames("Consumers", "consumer", names)
	}
	if p.Pattern.HasSteps() {
		problems = p.validateSteps()
		checkRange(&problems, "Retries", p.Retries, WorkflowRetriesRange)
	}
	if p.Pattern.BacksOff() {
		checkRange(&problems, "RetryFor", p.RetryFor, RetryForRange)
	}
	if p.Pattern.Async() {
		checkRange(&problems, "Retries", p.Retries, AsyncRetriesRange)
		checkRange(&problems, "MaxEventAge", p.MaxEventAge, AsyncEventAgeRange)
	} else if p.UsesEventBridge() {
		checkRange(&problems, "MaxEventAge", p.MaxEventAge, RuleEventAgeRange)
	}
	if p.Pattern == ObjectLambda && p.Timeout > ObjectLambdaTimeoutRange.Max {
		problems.Addf("Timeout", "Object Lambda waits 60 seconds for the whole response, not %s; use %s",
			FormatDuration(p.Timeout), ObjectLambdaTimeoutRange)
	}
	for i := range problems {
		setIfZero(&problems[i].With, "Pattern")
	}
	return problems
}

// validateUnused refuses the values that promise something which the pipeline would not do.
func (p *Pipeline) validateUnused() Problems {
	var problems Problems
	refuse := func(isSet bool, field, with, reason string) {
		if isSet {
			problems.AddPairf(field, with, "%s; remove it", reason)
		}
	}
	onRead := p.Pattern.OnRead()
	refuse(len(p.Consumers) > 0 && !p.Pattern.HasConsumers(), "Consumers", "Pattern", "only the sns pattern has consumers")
	refuse(len(p.Steps) > 0 && !p.Pattern.HasSteps(), "Steps", "Pattern", "only the stepfunctions pattern has steps")
	refuse(p.MaxConcurrency != NoCap && !p.Pattern.Queued(), "MaxConcurrency", "Pattern",
		"only sqs and sns can cap concurrency")
	refuse(onRead && len(p.Suffixes) > 0, "Suffixes", "Pattern", "every key under the prefixes is served")
	refuse(onRead && len(p.Match) > 0, "Match", "Pattern", "every key under the prefixes is served")
	refuse(onRead && len(p.Exclude) > 0, "Exclude", "Pattern", "every key under the prefixes is served")
	refuse(onRead && p.Via == EventBridge, "Via", "Pattern", "a read sends no event")
	refuse(onRead && p.Notify, "Notify", "Pattern", "the reader gets the outcome of a read")
	refuse(onRead && p.Mirror, "Mirror", "Pattern", "a read stores no results")
	refuse(p.OutputPrefix != "" && !p.WritesResults(), "OutputPrefix", "NoOutput", "the pipeline stores no results")
	refuse(p.From != "" && p.Bucket != "", "From", "Bucket", "the pipeline reads the bucket that it names")
	return problems
}
