package check

import (
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/policy"
)

// checkGlueNetwork asks whether a job can start in the subnet that a connection names.
func (s *stack) checkGlueNetwork(connection *cfn.Resource) {
	place := connection.Get("ConnectionInput", "PhysicalConnectionRequirements")
	if !place.Get("SubnetId").Present() {
		return
	}
	admits := policy.No
	for _, group := range place.Get("SecurityGroupIdList").List() {
		admits = max(admits, s.admitsItself(group))
	}
	s.require(admits, "one of its security groups admits itself", Error, problem{
		rule:   glueSecurityGroup,
		at:     connection,
		effect: "none of its security groups admits all TCP from itself, so Glue refuses to start the job",
		remedy: "add a rule for TCP ports 0 to 65535, with the group itself as the source",
	})

	zone := place.Get("AvailabilityZone").Text()
	if zone == "" {
		s.report(Error, problem{
			rule:   glueZone,
			at:     connection,
			effect: "it names no zone, so it deploys and then fails when the job starts",
			remedy: "set AvailabilityZone to the subnet's",
		})
	}
	subnet := place.Get("SubnetId").Target()
	if subnet == nil {
		s.unjudged(glueRoute, connection,
			"its subnet is outside the template, and must be in its zone and have a route to S3")
		return
	}
	if zone != "" {
		s.require(isInZone(subnet, zone), "its zone is that of "+subnet.Path, Error, problem{
			rule:   glueZone,
			at:     connection,
			effect: "its zone is not that of " + subnet.Path + ", so the job fails to start",
			remedy: "take the zone from the subnet",
		})
	}
	s.requireRouteToS3(subnet, glueRoute, connection,
		subnet.Path+` has no route to S3, so the job fails with "Could not find S3 endpoint or NAT gateway"`)
}

func isInZone(subnet *cfn.Resource, zone string) policy.Verdict {
	own := subnet.Attribute("AvailabilityZone")
	// Different places in the region's list of zones hold different zones.
	isFromList := func(text string) bool { return strings.Contains(text, "GetAZs") }
	switch {
	case zone == own:
		return policy.Yes
	case cfn.IsLiteral(zone) && cfn.IsLiteral(own), isFromList(zone) && isFromList(own):
		return policy.No
	default:
		return policy.Unknown
	}
}

// admitsItself judges whether the members of a security group may reach each other on every TCP port.
func (s *stack) admitsItself(id cfn.Value) policy.Verdict {
	group := id.Target()
	var rules []cfn.Value
	verdict := policy.Unknown
	if group != nil {
		rules = group.Get("SecurityGroupIngress").List()
		verdict = policy.No
	}
	for _, rule := range s.PointingTo("EC2::SecurityGroupIngress", "GroupId", id.Text()) {
		rules = append(rules, rule.Value)
	}
	for _, rule := range rules {
		if rule.Get("SourceSecurityGroupId").Text() == id.Text() || rule.Get("CidrIp").Text() == "0.0.0.0/0" {
			verdict = max(verdict, coversTCP(rule, 0, lastPort))
		}
	}
	return verdict
}
