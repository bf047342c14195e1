package picture

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// The first line of a trace names its format, and the version of that.
const (
	Format  = "upon-trace"
	Version = 1
)

// The limits on a trace that is read.
const (
	MaxLine      = 16 << 20
	MaxProcesses = 100
)

type firstLine struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Steps   int    `json:"steps"`
	*Header
}

type stepLine struct {
	Index int `json:"step"`
	*Step
}

// JSONLines writes the header as one line of JSON, and then each step as one.
func (r *Run) JSONLines(w io.Writer) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	err := encoder.Encode(firstLine{Format, Version, len(r.Steps), &r.Header})
	for i := 0; i < len(r.Steps) && err == nil; i++ {
		err = encoder.Encode(stepLine{i, &r.Steps[i]})
	}
	return errors.Join(err, out.Flush())
}

// Read reads what [Run.JSONLines] wrote, in this release or an earlier one. Its errors name the file and the line.
func Read(file string, in io.Reader) (*Run, error) {
	r := reader{run: &Run{}, sent: map[int]*Message{}}
	lines, number := bufio.NewScanner(text.Decoded(in)), 0
	lines.Buffer(nil, MaxLine)
	var err error
	for err == nil && lines.Scan() {
		if number++; len(bytes.TrimSpace(lines.Bytes())) > 0 {
			err = r.line(lines.Bytes())
		}
	}
	switch {
	case err != nil:
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		number, err = number+1, errors.New("a line of a trace has at most 16 MiB")
	case lines.Err() != nil:
		return nil, lines.Err()
	case r.first.Header == nil:
		number, err = 1, errNoTrace
	case len(r.run.Steps) < r.first.Steps:
		err = fmt.Errorf("the trace ends after %d of its %s. Write it again", len(r.run.Steps), text.Count(r.first.Steps, "step"))
	default:
		makeSafe(reflect.ValueOf(r.run))
		return r.run, nil
	}
	return nil, fmt.Errorf("%s:%d: %w", text.Safe(file), number, err)
}

var errNoTrace = errors.New(`this is no trace of upon. Write one with "-o run.jsonl"`)

type reader struct {
	first firstLine
	run   *Run
	sent  map[int]*Message
}

func (r *reader) line(line []byte) error {
	if r.first.Header == nil {
		return r.header(line)
	}
	s := stepLine{Step: &Step{}}
	if err := json.Unmarshal(line, &s); err != nil {
		return err
	}
	if want := len(r.run.Steps); s.Index != want || want == r.first.Steps {
		return fmt.Errorf("step %d is out of place, after %d of %s", s.Index, want, text.Count(r.first.Steps, "step"))
	}
	if !r.sound(s) {
		return errors.New("this step names a process, a message or a step that does not fit the rest of the trace")
	}
	r.run.Steps = append(r.run.Steps, *s.Step)
	return nil
}

func (r *reader) header(line []byte) error {
	r.first.Header = &r.run.Header
	err := json.Unmarshal(line, &r.first)
	n := len(r.run.Processes)
	switch {
	case err != nil && r.first.Version <= Version && bytes.Contains(line, []byte(Format)):
		return fmt.Errorf("this line is not the header of a trace, as one JSON object: %w", err)
	case r.first.Format != Format || r.first.Version < 1:
		return errNoTrace
	case r.first.Version > Version:
		return fmt.Errorf("this trace has version %d, and this upon reads up to %d. Use a later release", r.first.Version, Version)
	case n < 1 || n > MaxProcesses || r.first.Steps < 1:
		return fmt.Errorf("a trace has 1 to %d processes, and at least one step", MaxProcesses)
	}
	for _, cut := range r.run.Cuts {
		if len(cut) != n || slices.ContainsFunc(cut, func(p Point) bool { return p.Step < -1 || p.Step >= r.first.Steps }) {
			return errors.New("a cut has a point for each process, at some step")
		}
	}
	return nil
}

// sound reports whether all that a step refers to exists.
func (r *reader) sound(s stepLine) bool {
	stranger := func(id upon.ID) bool { return id < 0 || int(id) >= len(r.run.Processes) }
	later := func(step int) bool { return step >= s.Index && step <= r.first.Steps }
	ok := !s.Kind.IsEffect() && (s.Kind.IsAtProcess() && !stranger(s.At) || !s.Kind.IsAtProcess() && s.At == Nobody) &&
		!slices.ContainsFunc(slices.Concat(s.Sides...), stranger) && (s.At != Nobody || s.Changes == nil && s.Spans == nil)
	switch m := r.sent[s.Message]; s.Kind {
	case trace.Receive:
		ok = ok && m != nil && m.To == s.At && m.Fate == Received && m.Until == s.Index
	case trace.Lose, trace.Duplicate:
		ok = ok && m != nil
	default:
		ok = ok && s.Message == 0
	}
	for _, span := range s.Spans {
		ok = ok && later(span.Until)
	}
	for _, e := range s.Effects {
		if m := e.Sent; m != nil {
			ok = ok && m.Number > 0 && r.sent[m.Number] == nil && !stranger(m.From) && !stranger(m.To) && later(m.Until) &&
				slices.Contains([]Fate{Received, Lost, Dropped, Pending}, m.Fate) && (m.Fate == Pending) == (m.Until == r.first.Steps) &&
				(m.From == s.At || s.Kind == trace.Duplicate)
			r.sent[m.Number] = m
		}
	}
	return ok
}

// makeSafe spells out the control characters in every string, but for the line ends of the scenario.
func makeSafe(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text.Safe(v.String()))
	case reflect.Pointer:
		makeSafe(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			makeSafe(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "Scenario" {
				makeSafe(value)
				continue
			}
			lines := strings.Split(value.String(), "\n")
			makeSafe(reflect.ValueOf(lines))
			value.SetString(strings.Join(lines, "\n"))
		}
	}
}
