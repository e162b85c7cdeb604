package access

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// What a key must allow to those who read, and to those who write.
const (
	Decrypt = "kms:Decrypt"
	Encrypt = "kms:Decrypt kms:GenerateDataKey"
)

// delegatedToIAM is what the account's own policies may grant on a key.
const delegatedToIAM = `
	kms:Decrypt kms:Encrypt kms:GenerateDataKey kms:GenerateDataKeyWithoutPlaintext kms:ReEncryptFrom kms:ReEncryptTo
	kms:DescribeKey kms:GetKeyPolicy kms:GetKeyRotationStatus kms:ListGrants kms:ListKeyPolicies kms:ListKeyRotations kms:ListResourceTags
	kms:PutKeyPolicy kms:UpdateKeyDescription kms:TagResource kms:UntagResource kms:CreateAlias kms:UpdateAlias kms:DeleteAlias
	kms:CreateGrant kms:RetireGrant kms:RevokeGrant kms:EnableKeyRotation kms:DisableKeyRotation kms:RotateKeyOnDemand
	kms:EnableKey kms:DisableKey kms:ScheduleKeyDeletion kms:CancelKeyDeletion`

// NewKey makes a rotating customer key.
func NewKey(scope constructs.Construct, id, protects string, removal awscdk.RemovalPolicy) awskms.Key {
	account := Statement(delegatedToIAM, jsii.String("*"))
	account.AddAccountRootPrincipal()
	return awskms.NewKey(scope, &id, &awskms.KeyProps{
		Description:       jsii.String(*awscdk.Aws_STACK_NAME() + ": " + protects),
		EnableKeyRotation: jsii.Bool(true),
		RemovalPolicy:     removal,
		Policy:            awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &[]awsiam.PolicyStatement{account}}),
	})
}

// AdmitService lets a service write under key for this account. Naming the
// source's ARN too would make the key and the source depend on each other.
func AdmitService(key awskms.IKey, service string) {
	const mustTakeEffect = false
	key.AddToResourcePolicy(ForService(Statement(Encrypt, jsii.String("*")), service, nil), jsii.Bool(mustTakeEffect))
}
