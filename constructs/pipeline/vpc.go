package pipeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// attachToSubnets is what Lambda does with a function's role to put it in a VPC. It asks for them on every resource.
const attachToSubnets = `ec2:CreateNetworkInterface ec2:DescribeNetworkInterfaces ec2:DescribeSubnets
	ec2:DeleteNetworkInterface ec2:AssignPrivateIpAddresses ec2:UnassignPrivateIpAddresses`

// addSecurityGroup prepares the VPC that the settings name: the functions' group, their endpoints and their database.
func (p *Pipeline) addSecurityGroup() {
	vpc, scope := p.values.VPC, scopeAt(p.scope, "FunctionNetwork")
	group := newSecurityGroup(scope, "Functions", "Lambda functions", vpc.ID)
	p.securityGroup = group
	p.SecurityGroup = awsec2.SecurityGroup_FromSecurityGroupId(scope, jsii.String("Group"), group.AttrGroupId(), nil)
	if vpc.DatabaseSecurityGroupID != "" {
		admitGroup(scope, "DatabaseFromFunctions", &vpc.DatabaseSecurityGroupID, group, vpc.DatabasePort, vpc.DatabasePort)
	}
	p.network = []constructs.IDependable{scope}

	needsInterface := false
	for _, service := range p.values.MissingEndpoints() {
		if settings.IsGatewayService(service) {
			p.network = append(p.network, p.all.endpointsIn(vpc.ID).addGateway(service, vpc.RouteTableIDs...))
		} else {
			p.network = append(p.network, p.all.endpointsIn(vpc.ID).addInterface(service, vpc.SubnetIDs...))
			needsInterface = true
		}
	}
	if needsInterface {
		admitGroup(scope, "EndpointsFromFunctions", p.all.endpointsIn(vpc.ID).group.AttrGroupId(), group, httpsPort,
			httpsPort)
	}
}

// joinVPC puts a function in the VPC that the settings name, or completes the one that Options.Function has set.
func (p *Pipeline) joinVPC(scope constructs.Construct, function awslambda.Function, props *awslambda.FunctionProps) {
	if p.values.VPC == nil && props.Vpc == nil {
		return
	}
	interfaces := newInterfacesPolicy(scope, function)
	function.Node().AddDependency(interfaces)
	if props.Vpc != nil {
		p.addEndpointsIfIsolated(function, props.Vpc, props.VpcSubnets)
		return
	}
	// The CDK's own props would need each subnet's zone, or a lookup and so credentials.
	resource := function.Node().DefaultChild().(awslambda.CfnFunction)
	resource.SetVpcConfig(&awslambda.CfnFunction_VpcConfigProperty{
		SubnetIds:        jsii.Strings(p.values.VPC.SubnetIDs...),
		SecurityGroupIds: &[]*string{p.SecurityGroup.SecurityGroupId()},
	})
	resource.Node().AddDependency(p.network...)
	// CloudFormation then deletes the policy after the group, which it can delete only when the interfaces are gone.
	p.securityGroup.Node().AddDependency(interfaces)
	warnOfUnreachableServices(function, p.values.VPC)
}

// newInterfacesPolicy lets Lambda, and not the function's code, manage network interfaces. It is a resource of its own,
// since the role's default policy would lose these actions before the function has left the VPC.
func newInterfacesPolicy(scope constructs.Construct, function awslambda.Function) awsiam.Policy {
	everything := jsii.String("*")
	// Only the calls of a function's code have this key. To name the one function would be a dependency cycle.
	denial := when(allow(attachToSubnets, everything),
		"ArnLike", "lambda:SourceFunctionArn", localARN("lambda", "function:*"))
	denial.SetEffect(awsiam.Effect_DENY)
	return attachPolicy(scope, "Interfaces", function.Role(), allow(attachToSubnets, everything), denial)
}

// addEndpointsIfIsolated gives a VPC of the user's own app the endpoints that a function with no NAT needs.
func (p *Pipeline) addEndpointsIfIsolated(
	function awslambda.Function, vpc awsec2.IVpc, selection *awsec2.SubnetSelection,
) {
	isolated := slices.ContainsFunc(*vpc.SelectSubnets(selection).Subnets, func(subnet awsec2.ISubnet) bool {
		return slices.ContainsFunc(*vpc.IsolatedSubnets(), func(other awsec2.ISubnet) bool {
			return *other.SubnetId() == *subnet.SubnetId()
		})
	})
	if !isolated {
		return
	}
	if !*awscdk.Resource_IsOwnedResource(vpc) || p.values.Pattern == settings.ObjectLambda {
		panic(fmt.Errorf("the hook Options.Function puts pipeline %q in isolated subnets "+
			"whose routes the stack cannot see; "+
			"set the pipeline's VPC instead, which adds the endpoints that the function needs", p.values.Name))
	}

	for _, service := range p.values.CalledServices() {
		id := jsii.String("Endpoint-" + service)
		switch {
		case hasEndpoint(vpc, service):
		case settings.IsGatewayService(service):
			function.Node().AddDependency(vpc.AddGatewayEndpoint(id, &awsec2.GatewayVpcEndpointOptions{
				Service: awsec2.NewGatewayVpcEndpointAwsService(&service, nil),
			}))
		default:
			function.Node().AddDependency(vpc.AddInterfaceEndpoint(id, &awsec2.InterfaceVpcEndpointOptions{
				Service: awsec2.NewInterfaceVpcEndpointAwsService(&service, nil, nil, nil),
				Subnets: &awsec2.SubnetSelection{Subnets: vpc.SelectSubnets(selection).Subnets},
			}))
		}
	}
}

// hasEndpoint reports whether the VPC's stack has an endpoint for the service in it so far.
func hasEndpoint(vpc awsec2.IVpc, service string) bool {
	stack := vpc.Stack()
	nodes := *stack.Node().FindAll(constructs.ConstructOrder_PREORDER)
	return slices.ContainsFunc(nodes, func(node constructs.IConstruct) bool {
		endpoint, isEndpoint := node.(awsec2.CfnVPCEndpoint)
		if !isEndpoint || *endpoint.VpcId() != *vpc.VpcId() {
			return false
		}
		// The name holds the region, so it may resolve to an Fn::Join.
		name, err := json.Marshal(stack.Resolve(endpoint.ServiceName()))
		return err == nil && bytes.Contains(name, []byte("."+service+`"`))
	})
}
