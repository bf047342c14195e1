package picture

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/upon/upon/clock"
	"github.com/upon/upon/trace"
)

// shivizHeader is the two lines that ShiViz takes from the head of an uploaded file: the pattern of an
// event, and that which parts executions, of which there is only one.
const shivizHeader = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)` + "\n\n"

// ShiViz writes a log that ShiViz draws. Each step of a process is one event, with its vector clock.
func (r *Run) ShiViz(w io.Writer) error {
	out := bufio.NewWriter(w)
	hosts := make([]string, len(r.Processes))
	for i, name := range r.Processes {
		hosts[i] = strings.ReplaceAll(name, " ", "_")
	}
	var causality clock.Causality
	flights, events := r.flights(), make([]int, len(r.Steps))
	_, _ = out.WriteString(shivizHeader) // Flush reports any error
	for i, s := range r.Steps {
		switch {
		case s.At == Nobody:
			continue
		case s.Kind == trace.Receive:
			events[i] = causality.Add(s.At, events[flights[s.Message].origin])
		default:
			events[i] = causality.Add(s.At)
		}
		vector := map[string]int{}
		for q, count := range causality.Vector(events[i]) {
			if count > 0 {
				vector[hosts[q]] = count
			}
		}
		stamp, _ := json.Marshal(vector) // such a map always can be
		words := []string{s.Text}
		for _, e := range s.Effects {
			if e.Sent != nil && e.Sent.Fate == Lost {
				words = append(words, e.Text+" (lost)")
			} else if e.Kind != trace.Trigger {
				words = append(words, e.Text)
			}
		}
		for _, mark := range s.Marks {
			words = append(words, "violation: "+mark)
		}
		_, _ = fmt.Fprintf(out, "%s %s\n%s\n", hosts[s.At], stamp, strings.Join(words, "; "))
	}
	return out.Flush()
}
