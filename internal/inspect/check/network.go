package check

import (
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/policy"
)

const (
	httpsPort = 443
	lastPort  = 65535
)

// network is what a template says of the ways from its VPCs to S3.
type network struct {
	// tables has the verdict on each route table that has a route or an endpoint, by its id.
	tables map[string]policy.Verdict
	// interfaces has the verdict on each VPC that has an interface endpoint for S3, by its id.
	interfaces map[string]policy.Verdict
	// hasUnplaced says that some route or endpoint is for a route table that the template does not hold.
	hasUnplaced bool
}

func (s *stack) findNetwork() *network {
	n := &network{tables: map[string]policy.Verdict{}, interfaces: map[string]policy.Verdict{}}
	addRoute := func(table cfn.Value, verdict policy.Verdict) {
		n.tables[table.Text()] = max(n.tables[table.Text()], verdict)
		n.hasUnplaced = n.hasUnplaced || !table.Known()
	}
	for _, endpoint := range s.All("EC2::VPCEndpoint") {
		service := endpoint.Get("ServiceName")
		verdict := policy.Yes
		switch {
		case strings.HasSuffix(service.Text(), ".s3"):
		case !service.Known():
			verdict = policy.Unknown
		default:
			continue
		}
		for _, table := range endpoint.Get("RouteTableIds").List() {
			addRoute(table, verdict)
		}
		if endpoint.Get("VpcEndpointType").Equals("Interface") {
			// Without private DNS, only code that knows the endpoint's own name uses it.
			if !endpoint.Get("PrivateDnsEnabled").Equals("true") {
				verdict = policy.Unknown
			}
			n.interfaces[endpoint.Get("VpcId").Text()] = verdict
		}
	}
	for _, route := range s.All("EC2::Route") {
		if !s.leadsBackToItself(route) {
			addRoute(route.Get("RouteTableId"), leadsToS3(route))
		}
	}
	return n
}

// leadsBackToItself is true of a route to a NAT gateway that stands in a subnet with that same route.
func (s *stack) leadsBackToItself(route *cfn.Resource) bool {
	gateway := route.Get("NatGatewayId").Target()
	if gateway == nil || gateway.Get("SubnetId").Target() == nil {
		return false
	}
	associations := s.Pointing("EC2::SubnetRouteTableAssociation", "SubnetId", gateway.Get("SubnetId").Target())
	return slices.ContainsFunc(associations, func(association *cfn.Resource) bool {
		return association.Get("RouteTableId").Text() == route.Get("RouteTableId").Text()
	})
}

// leadsToS3 does not count an internet gateway, as neither a function nor a Glue worker has a public address.
func leadsToS3(route *cfn.Resource) policy.Verdict {
	destination := route.Get("DestinationCidrBlock")
	isDefault := destination.Text() == "0.0.0.0/0"
	gateway := route.Get("GatewayId")
	switch {
	case isDefault && route.Get("NatGatewayId").Present():
		return policy.Yes
	case !destination.Present():
		// It is for IPv6 or a prefix list, either of which may reach S3.
		return policy.Unknown
	case gateway.Present() && !gateway.Target().Is("EC2::VPNGateway"), !isDefault && destination.Known():
		return policy.No
	default:
		return policy.Unknown
	}
}

// requireRouteToS3 judges a subnet of the template, for the function or the connection that is in it.
func (s *stack) requireRouteToS3(subnet *cfn.Resource, rule Rule, at *cfn.Resource, effect string) {
	if s.network == nil {
		s.network = s.findNetwork()
	}
	verdict := s.network.interfaces[subnet.Get("VpcId").Text()]
	associations := s.Pointing("EC2::SubnetRouteTableAssociation", "SubnetId", subnet)
	// A subnet with no association uses its VPC's main route table, which a new VPC has no routes in.
	isInOthersVPC := subnet.Get("VpcId").Target() == nil
	if s.network.hasUnplaced || len(associations) == 0 && isInOthersVPC {
		verdict = max(verdict, policy.Unknown)
	}
	for _, association := range associations {
		table := association.Get("RouteTableId")
		verdict = max(verdict, s.network.tables[table.Text()])
		if table.Target() == nil {
			verdict = max(verdict, policy.Unknown)
		}
	}
	const remedy = "add an S3 gateway endpoint to that subnet's route table"
	s.require(verdict, subnet.Path+" has a route to S3", Error, problem{
		rule:   rule,
		at:     at,
		effect: effect,
		remedy: remedy,
	})
}

// checkFunctionNetwork asks whether a function that reads from S3 can reach it.
func (s *stack) checkFunctionNetwork(function *cfn.Resource) {
	subnets := function.Get("VpcConfig", "SubnetIds").List()
	if len(subnets) == 0 || s.inVPCChecked[function] {
		return
	}
	s.inVPCChecked[function] = true
	for _, id := range subnets {
		subnet := id.Target()
		if subnet == nil {
			s.unjudged(noRouteToS3, function,
				"its subnets are outside the template, and their route tables must lead to S3")
			continue
		}
		s.requireRouteToS3(subnet, noRouteToS3, function,
			"it runs in "+subnet.Path+", which has no route to S3, so each read hangs until the function times out")
	}

	groups := function.Get("VpcConfig", "SecurityGroupIds").List()
	if len(groups) > 0 && !slices.ContainsFunc(groups, s.mayAllowHTTPSOut) {
		s.report(Error, problem{
			rule: noRouteToS3,
			at:   function,
			effect: "none of its security groups lets it connect to port 443, " +
				"so each read hangs until the function times out",
			remedy: "add an outbound rule for TCP port 443 to S3's prefix list",
		})
	}
}

func (s *stack) mayAllowHTTPSOut(id cfn.Value) bool {
	group := id.Target()
	if !group.Is("EC2::SecurityGroup") {
		return true
	}
	rules := group.Get("SecurityGroupEgress").List()
	for _, rule := range s.Pointing("EC2::SecurityGroupEgress", "GroupId", group) {
		rules = append(rules, rule.Value)
	}
	// A group with no outbound rule allows everything.
	return len(rules) == 0 || slices.ContainsFunc(rules, func(rule cfn.Value) bool {
		return coversTCP(rule, httpsPort, httpsPort) != policy.No
	})
}

// coversTCP judges whether a security group's rule covers a range of TCP ports.
func coversTCP(rule cfn.Value, first, last float64) policy.Verdict {
	protocol := rule.Get("IpProtocol")
	from, fromKnown := rule.Get("FromPort").Number(0)
	to, toKnown := rule.Get("ToPort").Number(0)
	switch {
	case protocol.Equals("-1"):
		return policy.Yes
	case !protocol.Known() || !fromKnown || !toKnown:
		return policy.Unknown
	case (protocol.Equals("tcp") || protocol.Equals("6")) && from <= first && to >= last:
		return policy.Yes
	default:
		return policy.No
	}
}
