package pipeline

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3objectlambda"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// addObjectLambda transforms objects as they are read, with S3 Object Lambda.
// AWS closed that feature to new customers on 2025-11-07.
func (p *Pipeline) addObjectLambda(scope constructs.Construct) {
	function := p.newFunction(p.values.Functions()[0], functionQueues{})
	p.alarmOnFailedReads(scope)

	p.SupportingAccessPoint = awss3.NewCfnAccessPoint(scope, jsii.String("Supporting"), &awss3.CfnAccessPointProps{
		Bucket: p.Input.BucketName(),
	})
	transformation := &awss3objectlambda.CfnAccessPoint_TransformationConfigurationProperty{
		Actions:               jsii.Strings("GetObject"),
		ContentTransformation: map[string]any{"AwsLambda": map[string]any{"FunctionArn": function.FunctionArn()}},
	}
	props := &awss3objectlambda.CfnAccessPointProps{
		// With no AllowedFeatures, S3 itself refuses ranges and parts.
		ObjectLambdaConfiguration: &awss3objectlambda.CfnAccessPoint_ObjectLambdaConfigurationProperty{
			SupportingAccessPoint:        p.SupportingAccessPoint.AttrArn(),
			TransformationConfigurations: []any{transformation},
		},
	}
	p.AccessPoint = awss3objectlambda.NewCfnAccessPoint(scope, jsii.String("AccessPoint"), props)
	p.addOutput("AccessPointArn", p.AccessPoint.AttrArn(), "Use it in place of a bucket's name")
	p.addOutput("AccessPointAlias", p.AccessPoint.AttrAliasValue(), "For tools that take no ARN")

	// In the role's default policy, this would make the function wait for its own access point.
	attachPolicy(scope, "Respond", function.Role(), allow("s3-object-lambda:WriteGetObjectResponse", p.AccessPoint.AttrArn()))
	p.addReaderPolicy(scope, "Reads transformed objects through the Object Lambda access point", p.objectLambdaReads()...)
}

// objectLambdaReads grants all that lies behind the access point only to calls that
// Object Lambda makes. The bucket's own policy stays as it is.
func (p *Pipeline) objectLambdaReads() []awsiam.PolicyStatement {
	viaObjectLambda := func(actions string, resources ...*string) awsiam.PolicyStatement {
		return when(allow(actions, resources...), "ForAnyValue:StringEquals", "aws:CalledVia",
			[]string{"s3-object-lambda.amazonaws.com"})
	}
	supporting := p.SupportingAccessPoint.AttrArn()
	var supportingObjects []*string
	for _, pattern := range settings.KeyPatterns(p.input.prefixes) {
		supportingObjects = append(supportingObjects, jsii.String(*supporting+"/object/"+pattern))
	}
	statements := []awsiam.PolicyStatement{
		allow("s3-object-lambda:GetObject", p.AccessPoint.AttrArn()),
		viaObjectLambda("lambda:InvokeFunction", p.Function.FunctionArn()),
		viaObjectLambda("s3:GetObject", supportingObjects...),
		when(viaObjectLambda("s3:GetObject", p.input.objectARNs()...), "ArnEquals", "s3:DataAccessPointArn", supporting),
	}
	if key := p.Input.EncryptionKey(); key != nil {
		statements = append(statements, allow(decrypt, key.KeyArn()))
	}
	return statements
}
