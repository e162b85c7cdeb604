package pipeline

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// What a key must allow to those who read, and to those who write.
const (
	decrypt = "kms:Decrypt"
	encrypt = "kms:Decrypt kms:GenerateDataKey"
)

// delegatedToIAM is what the account's own policies may grant on a key.
const delegatedToIAM = `
	kms:Decrypt kms:Encrypt kms:GenerateDataKey kms:GenerateDataKeyWithoutPlaintext kms:ReEncryptFrom kms:ReEncryptTo
	kms:DescribeKey kms:GetKeyPolicy kms:GetKeyRotationStatus kms:ListGrants kms:ListKeyPolicies kms:ListKeyRotations
	kms:ListResourceTags kms:PutKeyPolicy kms:UpdateKeyDescription kms:TagResource kms:UntagResource
	kms:CreateAlias kms:UpdateAlias kms:DeleteAlias kms:CreateGrant kms:RetireGrant kms:RevokeGrant
	kms:EnableKeyRotation kms:DisableKeyRotation kms:RotateKeyOnDemand
	kms:EnableKey kms:DisableKey kms:ScheduleKeyDeletion kms:CancelKeyDeletion`

// newMessageKey does not rotate: no message outlives 14 days, and two rotations would triple the key's price.
func (all *Pipelines) newMessageKey() awskms.IKey {
	if all.companyKey != nil {
		return all.companyKey
	}
	return all.newKey("MessageKey", "topics and queues", false, awscdk.RemovalPolicy_DESTROY)
}

// keyForData is the customer managed key of the stack's buckets and ledger, or nil if AWS manages their keys.
func (all *Pipelines) keyForData() awskms.IKey {
	if all.config.Encryption != settings.KMS {
		return all.companyKey
	}
	if all.dataKey == nil {
		all.dataKey = all.newKey("DataKey", "buckets and tables", true, all.dataPolicy())
	}
	return all.dataKey
}

func (all *Pipelines) newKey(id, protects string, rotates bool, removal awscdk.RemovalPolicy) awskms.Key {
	account := allow(delegatedToIAM, jsii.String("*"))
	account.AddAccountRootPrincipal()
	return awskms.NewKey(all.scope, &id, &awskms.KeyProps{
		Description:       jsii.String(*awscdk.Aws_STACK_NAME() + ": " + protects),
		Policy:            awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &[]awsiam.PolicyStatement{account}}),
		EnableKeyRotation: &rotates,
		RemovalPolicy:     removal,
	})
}

// admitToKey lets a service write under key, which may be nil. The policy of an existing key stays as it is.
func admitToKey(key awskms.IKey, from source) {
	if from.account == "" {
		// Naming a source of this stack would make it and the key depend on each other.
		from.arn = nil
	}
	if key != nil {
		key.AddToResourcePolicy(forService(allow(encrypt, jsii.String("*")), from), nil)
	}
}

// grantKey allows actions on a key, which may be nil.
func grantKey(grantee awsiam.IGrantable, key awskms.IKey, actions string) {
	if key != nil {
		grant(grantee, allow(actions, key.KeyArn()))
	}
}
