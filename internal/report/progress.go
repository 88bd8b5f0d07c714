package report

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/labquake/streamd/internal/delimited"
)

// lineInterval is the time between lines of progress when the output is not a terminal.
const lineInterval = 10 * time.Second

// Progress shows how far one stage of work has come. It is safe for concurrent use.
type Progress struct {
	mu          sync.Mutex
	w           io.Writer
	bar         *progressbar.ProgressBar // nil unless w is a terminal
	label       string
	done, total int
	start, last time.Time
	finished    bool
}

// NewProgress starts a stage of total steps, or of an unknown number if total
// is 0. On a terminal it draws a bar. Elsewhere it writes a line every ten
// seconds. Both end in one line with the time taken.
func NewProgress(w io.Writer, label string, total int) *Progress {
	now := time.Now()
	p := &Progress{w: w, label: delimited.Printable(label), total: total, start: now, last: now}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.bar = newBar(w, p.label, total)
	}
	return p
}

func newBar(w io.Writer, label string, total int) *progressbar.ProgressBar {
	if total <= 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(24), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}

// Add counts n more steps as done.
func (p *Progress) Add(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished {
		return
	}
	p.done += n
	if p.total > 0 {
		p.done = min(p.done, p.total)
	}
	switch {
	case p.bar != nil:
		_ = p.bar.Set(p.done) // a broken terminal must not stop the work
	case time.Since(p.last) >= lineInterval:
		p.writeLine()
	}
}

// Done ends the stage, however far it came. Later calls do nothing, so it may be deferred as well.
func (p *Progress) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished {
		return
	}
	p.finished = true
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.writeLine()
}

func (p *Progress) writeLine() {
	p.last = time.Now()
	count := fmt.Sprint(p.done)
	if p.total > 0 {
		count = fmt.Sprint(p.done, " of ", p.total)
	}
	fmt.Fprintf(p.w, "%s: %s in %.1f s\n", p.label, count, p.last.Sub(p.start).Seconds())
}
