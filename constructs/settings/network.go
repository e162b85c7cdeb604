package settings

import (
	"regexp"
	"slices"
)

// NetworkKind says where a Glue job's workers run.
type NetworkKind string

// The kinds of network.
const (
	// NoNetwork leaves them in Glue's own, which reaches S3 and AWS's APIs.
	NoNetwork       NetworkKind = "none"
	NewNetwork      NetworkKind = "new"
	ExistingNetwork NetworkKind = "existing"
)

// Network is a Glue job's network. All but Kind describe an existing one.
type Network struct {
	Kind         NetworkKind
	VpcID        string
	SubnetID     string
	SubnetAZ     string
	RouteTableID string
	// Has names the routes that the subnet has already: "nat", or a service with an endpoint.
	Has []string
}

// GlueRoutes are the names that Network.Has takes.
var GlueRoutes = []string{"nat", "s3", "glue", "secretsmanager", "s3tables"}

var (
	zoneName   = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+[a-z]$`)
	resourceID = regexp.MustCompile(`^([a-z]+)-(?:[0-9a-f]{8}|[0-9a-f]{17})$`)
)

// Validate refuses a network in which the job could have no route to S3.
func (n Network) Validate() Problems {
	var p Problems
	checkChoice(&p, "Glue.Network.Kind", n.Kind, NoNetwork, NewNetwork, ExistingNetwork)
	if n.Kind != ExistingNetwork {
		return p
	}

	p.checkID("Glue.Network.VpcID", n.VpcID, "vpc")
	p.checkID("Glue.Network.SubnetID", n.SubnetID, "subnet")
	if !zoneName.MatchString(n.SubnetAZ) {
		p.Addf("Glue.Network.SubnetAZ", "Glue needs the subnet's own zone, by name, and got %q; "+
			"write it like us-east-1a", n.SubnetAZ)
	}
	for _, route := range n.Has {
		checkChoice(&p, "Glue.Network.Has", route, GlueRoutes...)
	}
	if n.RouteTableID != "" {
		p.checkID("Glue.Network.RouteTableID", n.RouteTableID, "rtb")
	} else if !n.Reaches("s3") {
		p.AddPairf("Glue.Network.RouteTableID", "Glue.Network.Has", "the job would have no route to S3; "+
			"name the subnet's route table, to get an endpoint on it, or say that it has s3 or nat")
	}
	return p
}

// Reaches says whether the subnet has a route to the service already.
func (n Network) Reaches(service string) bool {
	return n.Kind == ExistingNetwork && (slices.Contains(n.Has, service) || slices.Contains(n.Has, "nat"))
}

func (p *Problems) checkID(field, id, kind string) {
	if match := resourceID.FindStringSubmatch(id); match == nil || match[1] != kind {
		p.Addf(field, "an id is needed, and %q is none; write it like %s-0123456789abcdef0", id, kind)
	}
}
