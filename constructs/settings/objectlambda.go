package settings

import "time"

// ValidateObjectLambda holds the settings to what S3 Object Lambda can do.
func ValidateObjectLambda(fn Function, f Filter) Problems {
	var p Problems
	if fn.Timeout > time.Minute {
		p.Addf("timeout", "Object Lambda waits 60 seconds for the whole response, not %s; use 1 to 60 seconds", FormatDuration(fn.Timeout))
	}
	if len(f.Suffixes) > 0 {
		p.Addf("suffix", "Object Lambda serves every key under the prefix; remove the suffixes")
	}
	return p
}
