// Package report shows progress and results: a progress bar, tables, and one
// self-contained HTML page with charts. Every string given to it is
// shown as text, never as markup.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/labquake/streamd/model"
)

//go:embed page.html
var layout string

// Page is an HTML page under construction. Its parts appear in the order they are added.
type Page struct {
	title, subtitle string
	blocks          []block
	glossary        []Term // those not yet explained
}

// block has one field set.
type block struct {
	Heading, Text, Note string
	Verdict             *model.Verdict
	Facts               []Fact
	Table               *Table
	Terms               []Term
	Charts              []*Chart
}

// Fact is a headline figure.
type Fact struct{ Label, Value string }

// Term is a word with its meaning.
type Term struct{ Word, Meaning string }

// NewPage starts a page. Each term of the glossary is explained below the first facts, table or legend that has it.
func NewPage(title, subtitle string, glossary ...Term) *Page {
	return &Page{title: title, subtitle: subtitle, glossary: slices.Clone(glossary)}
}

// explain adds the meanings of the labels that are terms, and have not been explained.
func (p *Page) explain(labels []string) {
	var terms []Term
	for _, label := range labels {
		if i := slices.IndexFunc(p.glossary, func(t Term) bool { return strings.EqualFold(t.Word, label) }); i >= 0 {
			terms, p.glossary = append(terms, p.glossary[i]), slices.Delete(p.glossary, i, i+1)
		}
	}
	if terms != nil {
		p.blocks = append(p.blocks, block{Terms: terms})
	}
}

// Section adds a heading, and a link to it at the top of the page.
func (p *Page) Section(heading string) { p.blocks = append(p.blocks, block{Heading: heading}) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.blocks = append(p.blocks, block{Text: text}) }

// Note adds a paragraph that stands out, for a caveat.
func (p *Page) Note(text string) { p.blocks = append(p.blocks, block{Note: text}) }

// Verdict adds what a model's scores come to, in words.
func (p *Page) Verdict(v *model.Verdict) { p.blocks = append(p.blocks, block{Verdict: v}) }

// Facts adds a row of headline figures.
func (p *Page) Facts(facts ...Fact) {
	p.blocks = append(p.blocks, block{Facts: facts})
	var labels []string
	for _, fact := range facts {
		labels = append(labels, fact.Label)
	}
	p.explain(labels)
}

// Table adds a table.
func (p *Page) Table(t Table) {
	p.blocks = append(p.blocks, block{Table: &t})
	p.explain(slices.Concat(t.lines()...))
}

// Charts adds one chart across the page, or several, two to a row. They are
// drawn when the page is written, each once more at the width of a phone.
func (p *Page) Charts(charts ...*Chart) {
	p.blocks = append(p.blocks, block{Charts: charts})
	var labels []string
	for _, c := range charts {
		for _, key := range c.legend() {
			labels = append(labels, key.Name)
		}
	}
	p.explain(labels)
}

// Write draws the charts and writes the page.
func (p *Page) Write(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"image":      chartURL,
		"phoneImage": phoneChartURL,
		"legend":     (*Chart).legend,
		"splitCell":  splitCell,
		"numeric":    (*Table).numeric,
	}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, map[string]any{"Title": p.title, "Subtitle": p.subtitle, "Blocks": p.blocks})
}

// generator is the standard tag by which a page says what made it.
const generator = `<meta name="generator" content="streamd">`

// firstStyle opens the style of the first release's pages, which lack the tag.
const firstStyle = ":root { --ink: #1f2933; --soft: #5b6773; --rule: #dfe4ea; --accent: #0072b2; }"

// IsPage reports whether this package wrote html.
func IsPage(html []byte) bool {
	return bytes.Contains(html, []byte(generator)) || bytes.Contains(html, []byte(firstStyle))
}

// Save writes the page as index.html in dir, which it makes if necessary, and returns its path.
func (p *Page) Save(dir string) (string, error) {
	var page bytes.Buffer
	path := filepath.Join(dir, "index.html")
	err := p.Write(&page)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = os.WriteFile(path, page.Bytes(), 0o644)
	}
	if err != nil {
		return "", fmt.Errorf("saving the report: %w", err)
	}
	return path, nil
}
