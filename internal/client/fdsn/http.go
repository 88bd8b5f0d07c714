package fdsn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxReply is the most bytes read of a reply. A longer one is asked for in parts.
const maxReply = 64 << 20

var client = &http.Client{Timeout: 3 * time.Minute}

// ErrRefused is the cause when asking again is unlikely to help: the URL is not
// that of an event service, or the service will not answer this client.
var ErrRefused = errors.New("the service refuses the query")

// statusError is a reply other than 200 or 204.
type statusError struct {
	address    string
	code       int
	text       string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s: %q", e.address, e.code, http.StatusText(e.code), e.text)
}

var (
	saysTooMany = regexp.MustCompile(`(?i)exceed|too many|too much|too large`)
	saysNoData  = regexp.MustCompile(`(?i)^$|no (data|events?|content|match)`)
)

// Unwrap gives the meaning of the reply. Too large a result is 413 in the
// specification, and 400 with an explanation at USGS.
func (e *statusError) Unwrap() error {
	switch e.code {
	case http.StatusRequestEntityTooLarge:
		return errTooMany
	case http.StatusBadRequest:
		if saysTooMany.MatchString(e.text) {
			return errTooMany
		}
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return ErrRefused
	}
	return nil
}

func isBadRequest(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && !errors.Is(err, errTooMany) &&
		(status.code == http.StatusBadRequest || status.code == http.StatusUnprocessableEntity || status.code == http.StatusNotImplemented)
}

// meansNoData tells the 404 that a service may give for no events from that of
// a wrong URL, which must not pass for a quiet region.
func (s *service) meansNoData(ctx context.Context, err error) bool {
	status, ok := errors.AsType[*statusError](err)
	if !ok || status.code != http.StatusNotFound {
		return false
	}
	if saysNoData.MatchString(status.text) {
		return true
	}
	version := s.query.JoinPath("..", "version")
	version.RawQuery = ""
	body, err := s.get(ctx, version)
	return err == nil && len(body) > 0 && body[0] >= '0' && body[0] <= '9'
}

func (s *service) get(ctx context.Context, address *url.URL) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "streamd")
	public := address.Host + address.Path // a password or a key stays out of messages
	reply, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", public, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusNoContent {
		start, _ := io.ReadAll(io.LimitReader(reply.Body, 400)) // the status says enough without it
		text := strings.Join(strings.Fields(string(start)), " ")
		text, _, _ = strings.Cut(text, "/query?") // services quote the request, EMSC under another path
		return nil, &statusError{public, reply.StatusCode, text, retryAfter(reply.Header.Get("Retry-After"))}
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	s.received += len(body)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", public, err)
	case len(body) > maxReply:
		return nil, errTooMany
	}
	return body, nil
}

// retryAfter reads the header's two forms: seconds, or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
