package config

import "regexp"

// Secret is a string that prints as a placeholder.
type Secret string

const redacted = "REDACTED"

func (Secret) String() string { return redacted }

// MarshalText hides the secret from YAML and JSON.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// URL is a URL, or several with commas, which prints without the logins in it.
type URL string

func (s URL) String() string {
	// Patterns also hide a login that url.Parse would reject, such as one with a comma.
	text := urlLogin.ReplaceAllString(string(s), "${1}${2}"+redacted+"@")
	return urlSecret.ReplaceAllString(text, "${1}"+redacted)
}

var (
	urlLogin  = regexp.MustCompile(`(^|,)(\s*\w+://)?(?:[^:]|:[^/]|:/[^/])*@`)
	urlSecret = regexp.MustCompile(`(?i)([?&][\w-]*(?:key|token|secret|pass|auth)[\w-]*=)[^&]*`)
)

// MarshalText hides the logins from YAML and JSON.
func (s URL) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Connection says how to reach a NATS server and log in.
type Connection struct {
	URL      URL    `yaml:"url,omitempty"`
	Token    Secret `yaml:"token,omitempty"`
	User     string `yaml:"user,omitempty"`
	Password Secret `yaml:"password,omitempty"`
	NKey     string `yaml:"nkey,omitempty"` // this and the rest are paths
	Creds    string `yaml:"creds,omitempty"`
	TLSCA    string `yaml:"tls_ca,omitempty"`
	TLSCert  string `yaml:"tls_cert,omitempty"`
	TLSKey   string `yaml:"tls_key,omitempty"`
}
