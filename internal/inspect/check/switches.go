package check

import (
	"fmt"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// offSwitches has, for each type that can be switched off, the property and the value that do it.
var offSwitches = map[string]struct{ property, value string }{
	"AWS::Events::Rule":               {"State", "DISABLED"},
	"AWS::Lambda::EventSourceMapping": {"Enabled", "false"},
	"AWS::Lambda::Function":           {"ReservedConcurrentExecutions", "0"},
	"AWS::Pipes::Pipe":                {"DesiredState", "STOPPED"},
	"AWS::Scheduler::Schedule":        {"State", "DISABLED"},
}

func (s *stack) checkSwitches(hop *wiring.Hop) {
	s.checkSwitchedOn(hop.Link.Owner)
	s.checkSwitchedOn(hop.To)

	// Unlike the others, a Glue trigger is off unless it says otherwise.
	if trigger := hop.Link.Owner; trigger.Is("Glue::Trigger") {
		switch start := trigger.Get("StartOnCreation"); {
		case !start.Known():
			s.unjudged(switchedOff, trigger, "its StartOnCreation is set at deploy")
		case !start.Equals("true"):
			s.report(Error, problem{
				rule:   switchedOff,
				at:     trigger,
				effect: "it is created inactive, so the job does not start",
				remedy: "set StartOnCreation to true",
			})
		}
	}
}

func (s *stack) checkSwitchedOn(r *cfn.Resource) {
	if r == nil {
		return
	}
	if off, hasSwitch := offSwitches[r.Type]; hasSwitch {
		s.checkSwitch(r, off.property, off.value)
	}
}

func (s *stack) checkSwitch(r *cfn.Resource, property, offValue string) {
	switch value := r.Get(property); {
	case !value.Known():
		s.unjudged(switchedOff, r, "its %s is set at deploy, and %s would switch it off", property, offValue)
	case value.Equals(offValue):
		s.report(Error, problem{
			rule:   switchedOff,
			at:     r,
			effect: fmt.Sprintf("its %s is %s, so no event gets past it", property, offValue),
			remedy: "change or remove " + property,
		})
	}
}
