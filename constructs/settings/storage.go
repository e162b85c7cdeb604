package settings

import (
	"net/netip"
	"regexp"
	"strings"
)

// Encryption says whose keys protect data at rest.
type Encryption string

// The kinds of encryption. Under both, topics and failure queues use a key of
// the stack's own, as their senders can use no other.
const (
	// Managed leaves buckets and work queues to S3's and SQS's own keys.
	Managed Encryption = "managed"
	// KMS puts them under customer managed keys that the stack creates.
	KMS Encryption = "kms"
)

var (
	bucketName    = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	reservedAffix = regexp.MustCompile(`^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)$`)
	keyARN        = regexp.MustCompile(`^arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[0-9a-zA-Z-]+$`)
)

func (p *Problems) checkExistingBucket(name, key, account string) {
	p.checkBucket(name)
	p.checkKey("BucketKey", key)
	if key != "" && name == "" {
		p.AddPairf("BucketKey", "Bucket",
			"it is the key of an existing bucket; name that bucket, or give a new one its own key with the kms encryption")
	}
	if p.checkAccount("BucketAccount", account) && name == "" {
		p.AddPairf("BucketAccount", "Bucket", "it is the account of an existing bucket; name that bucket")
	}
}

// checkAccount reports whether there is an id, and it is valid.
func (p *Problems) checkAccount(field, id string) bool {
	isValid := accountID.MatchString(id)
	if id != "" && !isValid {
		p.Addf(field, "%q is not an account's id; use its 12 digits", id)
	}
	return isValid
}

func (p *Problems) checkEncryption(encryption Encryption) {
	switch text := string(encryption); {
	case strings.Contains(text, "aws/"), strings.Contains(text, "aws-managed"):
		p.Addf("Encryption",
			"the policy of an AWS managed key cannot be changed to admit S3, SNS, EventBridge or CloudWatch, "+
				"so their messages would be dropped; use kms")
	case strings.HasPrefix(text, "arn:"), strings.HasPrefix(text, "alias/"):
		p.Addf("Encryption",
			"it takes no key; give an existing key's ARN to --kms-key, or use kms, which creates keys")
	default:
		checkChoice(p, "Encryption", encryption, Managed, KMS)
	}
}

func (p *Problems) checkBucket(name string) {
	_, err := netip.ParseAddr(name)
	isAddress := err == nil
	switch {
	case name == "":
	case strings.HasPrefix(name, "arn:"), strings.Contains(name, "/"):
		p.Addf("Bucket", "%q is a URL, an ARN or a path; give only the bucket's name, and any folder as the prefix", name)
	case !bucketName.MatchString(name), strings.Contains(name, ".."), isAddress:
		p.Addf("Bucket", "%q is no bucket's name; use 3 to 63 of a-z, 0-9, . and -, "+
			"with a letter or digit at each end", name)
	case reservedAffix.MatchString(name):
		p.Addf("Bucket",
			"%q starts or ends like an alias or a special bucket, which sends no events; "+
				"name a general-purpose bucket", name)
	}
}

func (p *Problems) checkKey(field, arn string) {
	switch {
	case arn == "", keyARN.MatchString(arn):
	case strings.Contains(arn, "alias/aws/"), strings.HasPrefix(arn, "aws/"):
		p.Addf(field,
			"%q is an AWS managed key, whose policy is fixed and already admits this account's roles; "+
				"leave the key out", arn)
	default:
		p.Addf(field, "%q is not a key's ARN, and IAM cannot grant by alias or id; "+
			"write it like arn:aws:kms:us-east-1:123456789012:key/KEY-ID", arn)
	}
}
