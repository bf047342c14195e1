package picture

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

var (
	//go:embed assets/diagram.css
	diagramCSS string

	// A colour of the stylesheet, with the value that it has on white: var(--ink, #111).
	themed = regexp.MustCompile(`var\(--[a-z0-9]+, (#[0-9a-f]+)\)`)
)

const margin = 16.0

// SVG draws the run as one picture on white, with a legend and what went wrong. A long run is folded
// where it only repeats itself, and then cut to a window, as the picture says.
func (r *Run) SVG(w io.Writer, d Drawing) error {
	const narrowest = 620
	v := r.view(d)
	if d.Layers {
		v.chatter = AllChatter
	}
	if d.Steps != trace.AllSteps {
		v.fold()
		v.narrow(cmp.Or(d.Steps, MostSteps), func(i int) int {
			return btoi(v.worth(i) && !v.folded[i] && r.Steps[i].At != Nobody && (!v.lockStep || r.Steps[i].Kind != trace.Receive))
		})
	}
	sc := layOut(v).scene()
	names, gutter := r.names()
	s := sheet{width: max(margin+gutter+sc.Width+margin, narrowest), y: margin}
	s.paragraph("title", r.Title)
	s.paragraph("prose", r.Opening)
	s.WriteString(`<g transform="translate(` + point{margin + gutter, s.y + 10 - sc.Top}.String() + `)">` + "\n" + names + "\n")
	for _, f := range sc.Figures {
		if strings.HasPrefix(f.SVG, "<title>") {
			f.SVG = "<g>" + f.SVG + "</g>"
		}
		s.WriteString(f.SVG + "\n")
	}
	s.WriteString("</g>\n")
	s.y += sc.Bottom - sc.Top + 16
	s.legend(sc)
	s.paragraph("aside", strings.TrimSpace(v.window()+" "+v.omissions()))
	for _, f := range r.Findings {
		s.y += 4
		s.paragraph("title mark", f.Headline)
		s.paragraph("prose", f.What)
	}
	// Programs for slides know no variables of CSS.
	size := point{s.width, s.y + margin}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" `+generator+` class="diagram" role="img" width="%s" height="%s" viewBox="0 0 %v">`+"\n%s\n<style>\n%s</style>\n%s\n%s</svg>\n",
		number(size.x), number(size.y), size, tooltip(r.Title), themed.ReplaceAllString(diagramCSS, "$1"), rectangle("paper", box{0, 0, size.x, size.y}, 0), &s)
	return err
}

// names draws those of the processes to the left of zero, and gives the room that they take.
func (r *Run) names() (svg string, gutter float64) {
	const larger = 15.0 / fontSize
	for q, name := range r.Processes {
		svg += write("name", point{-8, lane(upon.ID(q)) + 5}, name)
		gutter = max(gutter, float64(int(larger*measure(name, true)))+12)
	}
	return svg, gutter
}

// present is the kinds of chatter that the window has.
func (v *view) present() (all Chatter) {
	for _, m := range v.flights {
		if m.step < v.to && m.Until >= v.from {
			all |= m.Chatter
		}
	}
	for _, s := range v.Steps[v.from:v.to] {
		all |= s.Chatter
	}
	return all
}

func (v *view) omissions() string {
	return map[Chatter]string{
		Heartbeats:      "Heartbeats are left out.",
		Retransmissions: "Retransmissions that change nothing are left out.",
		AllChatter:      "Heartbeats, and retransmissions that change nothing, are left out.",
	}[v.present()&^v.chatter]
}

// sheet is filled from the top down.
type sheet struct {
	strings.Builder
	width, y float64
}

func (s *sheet) paragraph(class, words string) {
	const widest, mostLines, perColumn = 1200, 8, 7.0
	if words == "" {
		return
	}
	for _, line := range text.WrapWithin(words, int((min(s.width, widest)-2*margin)/perColumn), mostLines) {
		s.y += lineHeight + 4
		s.WriteString(write(class, point{margin, s.y - 5}, line) + "\n")
	}
}

func (s *sheet) legend(sc *scene) {
	const sample, row = 34, 28
	x := margin
	for symbol, meaning := range sc.legend() {
		width := sample + measure(meaning, false) + 14
		if x+width > s.width-margin {
			x, s.y = margin, s.y+row
		}
		s.WriteString(glyph(symbol, point{x + 14, s.y + row/2}) + write("aside", point{x + sample, s.y + row/2 + 4.5}, meaning) + "\n")
		x += width
	}
	s.y += row
}

// legend yields the symbols that a scene has and that a reader might not know.
func (sc *scene) legend() iter.Seq2[symbol, string] {
	return func(yield func(symbol, string) bool) {
		for s := requestSymbol; s < symbols; s++ {
			meaning := cmp.Or(meanings[s], sc.section)
			if s == droppedSymbol && sc.used[liarSymbol] {
				meaning += ", or lies"
			}
			if sc.used[s] && s != messageSymbol && !yield(s, meaning) {
				return
			}
		}
	}
}
