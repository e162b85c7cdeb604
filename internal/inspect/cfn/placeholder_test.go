package cfn

import "testing"

func TestACommonPrefixEndsBetweenCharactersAndPlaceholders(t *testing.T) {
	bucket, other := generated("Bucket"), generated("Bucket2")
	for _, c := range []struct{ a, b, want string }{
		{"in/a", "in/b", "in/"},
		{"in/a", "in", "in"},
		{"", "in", ""},
		{"a\nb", "a\nc", "a\n"},
		{"café", "cafè", "caf"},
		{"s3:" + bucket + "/a", "s3:" + bucket + "/b", "s3:" + bucket + "/"},
		{"s3:" + bucket, "s3:" + other, "s3:"},
		{unknown("Env") + "/a", unknown("Env"), unknown("Env")},
	} {
		if got := CommonPrefix(c.a, c.b); got != c.want {
			t.Errorf("CommonPrefix(%q, %q) = %q, want %q", c.a, c.b, got, c.want)
		}
	}
}
