package settings

import "testing"

func TestAlarmEmail(t *testing.T) {
	for _, email := range []string{"", "ops@example.com", "o'neil+aws@mail.example.org"} {
		expect(t, Alarms{Email: email}.Validate(), "")
	}
	for _, email := range []string{"ops", "ops@example", "Ops <ops@example.com>", "a@example.com,b@example.com"} {
		expect(t, Alarms{Email: email}.Validate(), "not one e-mail address")
	}
}
