package gluejob

import "testing"

func TestTheJobMayWriteOnlyItsOwnPrefixOfTheOutput(t *testing.T) {
	template := synth(t, existing, Parquet{})

	template.Contains(`"Arn"]},"/glue-parquet/*"`, `"--target-kind":"s3"`)
	template.Lacks("secretsmanager", "s3tables")
}
