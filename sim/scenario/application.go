package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// Application is that of one process under any runtime, as a [Stage] has one for each simulated process.
// Its methods are called within a step.
type Application struct {
	stack *Stack
	top   top
	cued  []spec.Call
	tell  func(trace.Event)
}

// Attach builds the stack on a process. tell gets each request, reaction and indication.
func (s *Stack) Attach(p *upon.Process, net upon.Network, tell func(trace.Event)) *Application {
	a := &Application{stack: s, top: top{module: s.build(p, net), process: p}, tell: tell}
	for _, i := range s.indications {
		i.subscribe(a.top.module, func(peer upon.ID, value any) { a.indicated(i.form, peer, value) })
	}
	return a
}

func (a *Application) indicated(form spec.Form, peer upon.ID, value any) {
	at := a.top.process.Self()
	a.tell(trace.Event{Kind: trace.Indicate, At: at, Peer: peer, Name: string(form), Value: value})
	a.see(spec.Event{At: at, Verb: form.Verb(), Peer: peer}, value)
	for i := 0; i < len(a.cued); i++ {
		if c := a.cued[i]; answers(c, form, value) && !a.top.hasSpent(c) && a.Refusal(c) == "" {
			a.cued = slices.Delete(a.cued, i, i+1)
			i--
			a.do(trace.React, c)
		}
	}
}

func (a *Application) see(e spec.Event, carried any) {
	if a.stack.guarded {
		a.top.see(e, carried)
	}
}

func (a *Application) seen(upon.ID) []spec.Event { return a.top.seen }

func (a *Application) do(kind trace.Kind, c spec.Call) {
	r := a.stack.request(c.Verb)
	a.tell(trace.Event{Kind: kind, At: c.At, Peer: c.Peer, Name: string(r.form), Value: trace.Args(c.Args)})
	e := a.top.next(r, c)
	a.see(e, nil)
	c.Seen, c.Answer = a.top.seen, func(verb string, value any) {
		a.indicated(a.stack.answer(verb), 0, spec.Reply{To: e.Number, Value: value})
	}
	a.top.do(r, c)
}

// Refusal says why the process cannot make a call now, or nothing if it can.
func (a *Application) Refusal(c spec.Call) string {
	return objection(a.stack.request(c.Verb).refuses, c, a.seen)
}

// Make makes a call that is not refused or, if it has a cue, gets it ready.
func (a *Application) Make(c spec.Call) error {
	switch why := objection(a.stack.request(c.Verb).rejects, c, a.seen); {
	case c.When != nil:
		a.cued = append(a.cued, c)
	case a.top.hasSpent(c):
		return fmt.Errorf("a process %s only once", c.Verb)
	case why != "":
		return fmt.Errorf("%v %s", c.At, why)
	default:
		a.do(trace.Request, c)
	}
	return nil
}

// Forms gives those of the requests.
func (s *Stack) Forms() (all []string) {
	for _, r := range s.requests {
		all = append(all, string(r.form))
	}
	return all
}

// ParseCall reads a request of one process, as a scenario has it. The name of the process may be left
// out, and so may the s of the verb. What is broadcast needs no quotes. It gives false for a line that has nothing.
func (s *Script) ParseCall(at upon.ID, line string) (_ spec.Call, ok bool, _ error) {
	name := s.Names.Of(at)
	if words := strings.Fields(line); len(words) > 1 && strings.EqualFold(words[0], name) {
		line = strings.TrimSpace(line)[len(words[0]):]
	}
	line = strings.TrimSpace(line)
	verb, endings := lex(line).keyword(), []string{"", "s", "es"}
	ending := slices.IndexFunc(endings, func(ending string) bool { return s.Stack.request(verb+ending) != nil })
	switch {
	case line == "" || line[0] == '#':
		return spec.Call{}, false, nil
	case verb != "" && ending >= 0:
		line = verb + endings[ending] + line[len(verb):]
	case slices.ContainsFunc(s.Names, func(other string) bool { return strings.EqualFold(other, verb) }):
		return spec.Call{}, false, fmt.Errorf("this is %s. Type the requests of another process where that runs", name)
	default:
		return spec.Call{}, false, text.Unknown("request", strings.Fields(line)[0], s.Stack.Forms())
	}
	lines, err := s.ParseLines(name + " " + line)
	if words := strings.Fields(line); err != nil && len(words) > 2 && !strings.Contains(line, `"`) && strings.EqualFold(words[0], "broadcasts") {
		lines, err = s.ParseLines(name + " broadcasts " + strconv.Quote(strings.TrimSpace(line[len(words[0]):])))
	}
	if located, ok := errors.AsType[*Error](err); ok {
		return spec.Call{}, false, located.Err
	} else if err != nil {
		return spec.Call{}, false, err
	}
	return lines[0].Call, true, nil
}
