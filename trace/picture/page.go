package picture

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/upon/upon"
	"github.com/upon/upon/trace"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/stage.js
	stageJS string
	//go:embed assets/player.js
	playerJS string

	templates = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageHTML)) })
)

const generator = `data-generator="upon"`

// IsOurs reports whether a file is a page or an SVG that this package wrote.
func IsOurs(file []byte) bool { return bytes.Contains(file[:min(len(file), 100)], []byte(generator)) }

// frame is what every page has.
type frame struct {
	Generator template.HTMLAttr
	Style     template.CSS
	Script    template.JS
	Policy    string // lets that script run, and nothing else run or load
}

func newFrame() frame {
	script := `"use strict";` + "\n" + stageJS + playerJS
	hash := sha256.Sum256([]byte(script))
	return frame{
		generator, template.CSS(pageCSS + diagramCSS), template.JS(script),
		"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
	}
}

// film is what the player has of a run.
type film struct {
	Processes []string  `json:"processes"`
	Lanes     []float64 `json:"lanes"`
	Layers    []string  `json:"layers"`
	From      int       `json:"from"`
	Steps     []Step    `json:"steps"`
	// Before is the variables of each process when the window begins, and Faults what is wrong with it.
	Before  [][]Change `json:"before"`
	Faults  []string   `json:"faults"`
	Flights []inFlight `json:"flights"`
	Chatter Chatter    `json:"chatter"` // that there is
	Subject Chatter    `json:"subject"`
	// Scenes has one for each choice of chatter to show.
	Scenes map[Chatter]*scene `json:"scenes"`
	Names  string             `json:"names"`
	Gutter float64            `json:"gutter"`
}

type inFlight struct {
	*Message
	Layer  string `json:"layer"`
	Step   int    `json:"step"`
	Origin int    `json:"origin"`
}

type legendEntry struct {
	Glyph   template.HTML
	Meaning string
}

// Page writes one HTML file that needs no other, on which a reader steps through the run. One
// of more than [MostEvents] is cut to a window, as the page says. So is the end of a run that
// only repeats itself while it settles, unless the drawing has [trace.AllSteps].
func (r *Run) Page(w io.Writer, d Drawing) error { return r.page(w, d, "") }

func (r *Run) page(w io.Writer, d Drawing, index string) error {
	v := r.view(d)
	end := len(r.Steps)
	if d.Steps != trace.AllSteps {
		end = v.lastWord()
	}
	v.narrow(MostEvents, func(i int) int { return r.Steps[i].events() })
	v.to = min(v.to, end)
	f, window := v.film(), v.window()
	if v.to == end && end < len(r.Steps) {
		window += " After those it only repeats itself, until it has settled."
		f.Steps = slices.Clone(f.Steps)
		last := &f.Steps[len(f.Steps)-1]
		for _, s := range r.Steps[end:] {
			for _, remark := range s.Remarks {
				if remark.Verdict != "" {
					remark.Text = "later on, " + remark.Text
				}
				last.Remarks = append(slices.Clip(last.Remarks), remark)
			}
		}
	}
	var legend []legendEntry
	for symbol, meaning := range f.Scenes[f.Chatter].legend() {
		legend = append(legend, legendEntry{template.HTML(glyph(symbol, point{})), meaning})
	}
	return templates().ExecuteTemplate(w, "run", struct {
		frame
		Header
		Index, Window string
		Legend        []legendEntry
		Film          *film
	}{newFrame(), r.Header, index, window, legend, f})
}

func (v view) film() *film {
	f := &film{
		Processes: v.Processes, Layers: append([]string{}, v.Layers...), From: v.from, Steps: v.Steps[v.from:v.to],
		Before: v.Variables(v.from), Faults: v.Faults(v.from), Flights: []inFlight{}, Chatter: v.present(), Scenes: map[Chatter]*scene{},
	}
	if f.Subject = v.Subject & f.Chatter; v.detailed {
		f.Subject = f.Chatter
	}
	f.Names, f.Gutter = v.names()
	for q := range upon.ID(len(v.Processes)) {
		f.Lanes = append(f.Lanes, lane(q))
	}
	for _, m := range v.flights {
		if m.step < v.to && m.Until >= v.from {
			f.Flights = append(f.Flights, inFlight{m.Message, m.layer, m.step, m.origin})
		}
	}
	slices.SortFunc(f.Flights, func(a, b inFlight) int { return a.Number - b.Number })
	for shown := range AllChatter + 1 {
		if v.chatter = shown; shown&^f.Chatter == 0 {
			f.Scenes[shown] = layOut(v).scene()
		}
	}
	return f
}
