package config

import (
	"fmt"
	"strings"
	"testing"
)

// People paste generated passwords without quotes. Whatever YAML makes of one, no part of it may be shown.
func TestNoErrorShowsPartOfAPassword(t *testing.T) {
	layouts := []string{
		"logins: [{user: a, password: %s, role: admin}]",
		"logins: [{password: %s, role: rig, user: a}]",
		"logins:\n  - user: a\n    password: %s\n    role: admin",
		"logins:\n  - user: a\n    password:%s\n    role: admin",
		"logins:\n  - user: a\n    role: admin\n    password: \"%s\"",
		"logins:\n  - user: a\n    role: admin\npassword: %s",
		"logins:\n  - user: a\n    role: admin\n     password: %s",
		"logins:\n  - user: a\n    role: %s",
		"nats: {url: nats://a, token: %s}",
		"nats: {url: nats://a:%s@b:4222}",
		"nats:\n  url: nats://a:%s@b:4222",
		"nats: nats://a:%s@b:4222",
		"listen: nats://a:%s@b:4222",
		"regions: {chile: {fdsn: https://a:%s@b/query}}",
		"regions: {chile: {fdsn: 'ftp://a:%s@b/query'}}",
		"regions:\n  chile:\n    fdsn: ftp://b/query?token=%s",
	}
	marks := append(strings.Split("!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~ ", ""), ", ", ": ", " #", "!!", "://", ",user: ", "},{")
	for _, layout := range layouts {
		for _, mark := range marks {
			for _, password := range []string{mark + "ZQZQZQZQ", "ZQZQ" + mark + "ZQZQ", "ZQZQZQZQ" + mark, "ZQ" + mark + "ZQ" + mark + "ZQ" + mark + "ZQ"} {
				text := fmt.Sprintf(layout, password)
				c, err := parse([]byte(text), Overrides{})
				if err == nil {
					err = c.Check()
				}
				if err != nil && strings.Contains(err.Error(), "ZQ") {
					t.Errorf("%q: %v", text, err)
				}
			}
		}
	}
}
