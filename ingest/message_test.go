package ingest

import (
	"errors"
	"strings"
	"testing"
)

// The cases are the tables of subjects, headers and codes in docs/publishing.md.
func TestParseMessageFindsTheChannels(t *testing.T) {
	list := func(names string) []string { return strings.FieldsFunc(names, func(r rune) bool { return r == ',' }) }
	for _, c := range []struct{ path, header, defaults, want, code string }{
		{path: "a", want: "a"},
		{path: "a", defaults: "x,y", want: "a"},
		{path: "a", header: "a", want: "a"},
		{header: "a,b", defaults: "x,y,z", want: "a,b"},
		{defaults: "x,y", want: "x,y"},
		{code: CodeBadHeader},
		{path: "a", header: "b", want: "a", code: CodeBadHeader},
		{path: "a", header: "a,b", want: "a", code: CodeBadHeader},
		{path: "a,b", defaults: "x,y", code: CodeBadRequest},
		{header: "a,b*", defaults: "x,y", want: "x,y", code: CodeBadRequest},
		{defaults: "v,w,x,y,z", want: "v,w,x,y,z", code: CodePartialSample},
	} {
		h := header{}
		if c.header != "" {
			h[HeaderChannels] = []string{c.header}
		}
		chunk, err := ParseMessage(list(c.path), h, make([]byte, 12), Defaults{Channels: list(c.defaults)}, noon)
		code := ""
		if refusal, ok := errors.AsType[*Error](err); ok {
			code = refusal.Code
		}
		if got := strings.Join(chunk.Channels, ","); got != c.want || code != c.code {
			t.Errorf("%+v: got channels %q and %v", c, got, err)
		}
	}
}
