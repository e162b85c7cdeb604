package storage

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/access"
)

// Location is a prefix of a bucket.
type Location struct {
	Bucket awss3.IBucket
	Prefix string
	// KeyARN is nil unless the bucket is under a customer key.
	KeyARN *string
}

// Sub is the location with more added to its prefix.
func (l Location) Sub(more string) Location {
	l.Prefix += more
	return l
}

// ObjectsARN matches the objects under the prefix.
func (l Location) ObjectsARN() *string {
	return l.Bucket.ArnForObjects(jsii.String(access.Under(l.Prefix)))
}

// GrantRead allows reading any version of an object under the prefix.
func (l Location) GrantRead(grantee awsiam.IGrantable) {
	access.Grant(grantee, access.Statement("s3:GetObject s3:GetObjectVersion", l.ObjectsARN()))
	l.GrantKey(grantee, access.Decrypt)
}

// GrantWrite allows writing under the prefix. A conditional write reads too.
func (l Location) GrantWrite(grantee awsiam.IGrantable) {
	access.Grant(grantee, access.Statement("s3:GetObject s3:PutObject", l.ObjectsARN()))
	l.GrantKey(grantee, access.Encrypt)
}

// GrantList allows listing the keys under the prefix.
func (l Location) GrantList(grantee awsiam.IGrantable) {
	statement := access.Statement("s3:ListBucket", l.Bucket.BucketArn())
	if l.Prefix != "" {
		access.When(statement, "StringLike", "s3:prefix", access.Under(l.Prefix))
	}
	access.Grant(grantee, statement)
}

// GrantKey allows actions on the bucket's customer key, if it has one.
func (l Location) GrantKey(grantee awsiam.IGrantable, actions string) {
	if l.KeyARN != nil {
		access.Grant(grantee, access.Statement(actions, l.KeyARN))
	}
}
