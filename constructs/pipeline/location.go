package pipeline

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

// location is the part of a bucket under some prefixes.
type location struct {
	bucket   awss3.IBucket
	prefixes []string
	// folders, if there are any, are IAM's wildcards for the only objects under the prefixes that may be read.
	folders []string
}

func locationOf(bucket awss3.IBucket) location {
	return location{bucket: bucket, prefixes: []string{""}}
}

// under is the same bucket with other prefixes.
func (l location) under(prefixes ...string) location {
	return location{bucket: l.bucket, prefixes: prefixes}
}

// within is the location of a filter's keys.
func (l location) within(filter contract.Filter) location {
	return location{bucket: l.bucket, prefixes: filter.AllPrefixes(), folders: settings.FoldersOf(filter)}
}

// objectARNs match the objects under the prefixes.
func (l location) objectARNs() []*string {
	bucketARN := l.bucket.BucketArn()
	if !*awscdk.Token_IsUnresolved(bucketARN) {
		// The CDK's validator wrongly refuses IAM's ${?} in an ARN that is all literal text.
		bucketARN = jsii.Sprintf("arn:%s:s3:::%s", *awscdk.Aws_PARTITION(), *l.bucket.BucketName())
	}
	var arns []*string
	if len(l.folders) > 0 {
		l = l.under(l.folders...)
	}
	for _, pattern := range settings.KeyPatterns(l.prefixes) {
		arns = append(arns, jsii.String(*bucketARN+"/"+pattern))
	}
	return arns
}

// grantObjects allows actions on the objects under the prefixes.
func (l location) grantObjects(grantee awsiam.IGrantable, actions string) {
	grant(grantee, allow(actions, l.objectARNs()...))
}

// grantRead allows reading any version of those objects.
func (l location) grantRead(grantee awsiam.IGrantable) {
	l.grantObjects(grantee, "s3:GetObject s3:GetObjectVersion")
	l.grantKey(grantee, decrypt)
}

// grantList allows listing their keys. S3 says that a key is missing only to those who may list it.
func (l location) grantList(grantee awsiam.IGrantable) {
	l.grantListing(grantee, "s3:ListBucket")
}

// grantListing allows an action that lists the bucket, for the prefixes only.
func (l location) grantListing(grantee awsiam.IGrantable, action string) {
	statement := allow(action, l.bucket.BucketArn())
	if patterns := settings.KeyPatterns(l.prefixes); patterns[0] != "*" {
		when(statement, "StringLike", "s3:prefix", patterns)
	}
	grant(grantee, statement)
}

// grantKey allows actions on the bucket's customer managed key, if it has one.
func (l location) grantKey(grantee awsiam.IGrantable, actions string) {
	grantKey(grantee, l.bucket.EncryptionKey(), actions)
}
