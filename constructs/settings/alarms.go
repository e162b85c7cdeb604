package settings

import (
	"net/mail"
	"strings"
)

// Alarms says who hears about failures.
type Alarms struct {
	// Email is subscribed to the alarm topic. Empty subscribes no one.
	Email string
}

// Validate refuses an address that SNS could not subscribe.
func (a Alarms) Validate() Problems {
	var p Problems
	if a.Email != "" && p.checkText("alarm-email", a.Email) && !isBareAddress(a.Email) {
		p.Addf("alarm-email", "%q is not one e-mail address; write it like ops@example.com", a.Email)
	}
	return p
}

func isBareAddress(text string) bool {
	const maxLength = 254
	parsed, err := mail.ParseAddress(text)
	_, domain, _ := strings.Cut(text, "@")
	return err == nil && parsed.Address == text && len(text) <= maxLength && strings.Contains(domain, ".")
}
