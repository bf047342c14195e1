package scenario

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/forge"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// Stack is an algorithm with its specification and its model, whatever the Go type
// of its abstraction. [Bind] makes one.
type Stack struct {
	// Setup are the lines by which a file asks for this stack: "algorithm lazy-rb".
	Setup []string
	Model sim.Model

	Abstraction         string
	Workload            func(r *rand.Rand, n int) []spec.Call
	Long                func(r *rand.Rand, n, count int) []spec.Call
	Recovered           func(r *rand.Rand, at upon.ID) []spec.Call
	Small, Inputs       func(n int) [][]spec.Call
	Deep, Led           bool
	Restless            bool
	Properties, Related []spec.Property
	Section             spec.Section
	Cuts                func(*spec.History) []spec.Cut
	// Roles, if set, are the only roles that a file may give, and what it must give if it gives any.
	Roles *Roles
	// Cast, if set, gives the roles in any run that gives none of its own.
	Cast map[string]upon.Group

	repeats     int
	guarded     bool // some request may have to wait
	shared      bool
	answers     bool // some indication comes by Call.Answer
	build       func(*upon.Process, upon.Network) any
	requests    []request
	indications []indication
}

// Roles are the names that an algorithm asks [sim.Role] about.
// The first that is needed is that of the processes whose applications make requests.
type Roles struct{ Needed, Optional []string }

type request struct {
	form    spec.Form
	verb    string
	slots   int // besides the process
	once    bool
	values  []string
	refuses func(spec.Call, []spec.Event) string
	rejects func(spec.Call, []spec.Event) string
	do      func(top any, c spec.Call)
}

type indication struct {
	form      spec.Form
	past      string
	values    []string
	subscribe func(top any, tell func(upon.ID, any))
}

// Bind joins a specification, a model and the function that builds a process.
func Bind[M any](s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M) (*Stack, error) {
	if err := cmp.Or(s.Validate(), model.Validate()); err != nil {
		return nil, err
	}
	stack := &Stack{
		Model: model, Abstraction: s.Name, Workload: s.Workload, Long: s.Long, Properties: s.Properties, Related: s.Related,
		Small: s.Small, Inputs: s.Inputs, Recovered: s.Recovered, Deep: s.Deep, Led: s.Led, repeats: s.Repeats, Restless: s.Restless,
		Section: s.Section, Cuts: s.Cuts, shared: s.Shared, build: func(p *upon.Process, net upon.Network) any { return build(p, net) },
	}
	for _, r := range s.Requests {
		verb := r.Form.Verb()
		if slices.Contains(verbs[:], strings.ToLower(verb)) {
			return nil, fmt.Errorf("the specification %q has a request %q, a verb that scenarios already use", s.Name, verb)
		}
		stack.guarded = stack.guarded || r.Refuses != nil || r.Rejects != nil
		stack.requests = append(stack.requests,
			request{r.Form, verb, valueSlots(r.Form), r.Once, r.Values, r.Refuses, r.Rejects, func(top any, c spec.Call) { r.Do(top.(M), c) }})
	}
	for _, i := range s.Indications {
		stack.answers = stack.answers || i.Subscribe == nil
		stack.indications = append(stack.indications, indication{i.Form, i.Past, i.Values, func(top any, tell func(upon.ID, any)) {
			if i.Subscribe != nil {
				i.Subscribe(top.(M), tell)
			}
		}})
	}
	return stack, nil
}

func valueSlots(f spec.Form) int {
	return strings.Count(string(f), "<") - strings.Count(string(f), " <process>")
}

func (s *Stack) request(verb string) *request {
	for i := range s.requests {
		if r := &s.requests[i]; r.verb == verb || strings.EqualFold(r.verb, verb) {
			return r
		}
	}
	return nil
}

// answer gives the form of an indication that a request's Do has named.
func (s *Stack) answer(verb string) spec.Form {
	for _, i := range s.indications {
		if i.form.Verb() == verb {
			return i.form
		}
	}
	panic(&upon.Breach{Kind: upon.Misuse, What: fmt.Sprintf("answered %q, which is no indication of its specification", verb), Remedy: "Add it to Indications."})
}

// objection gives what a request's refuses or rejects says of a call.
func objection(rule func(spec.Call, []spec.Event) string, c spec.Call, seen func(upon.ID) []spec.Event) string {
	if rule == nil {
		return ""
	}
	return rule(c, seen(c.At))
}

// Property finds a property by code or name, among those promised and then among
// those related. Failing that, a word such as "validity" is the last promise whose name ends in it.
func (s *Stack) Property(name string) (spec.Property, error) {
	found, err := spec.Find(name, slices.Concat(s.Properties, s.Related))
	for _, p := range slices.Backward(s.Properties) {
		if err != nil && strings.HasSuffix(text.Fold(p.Name), "-"+text.Fold(name)) {
			found, err = p, nil
		}
	}
	if found.LockStep && !s.Model.LockStep {
		return found, fmt.Errorf("%v speaks of rounds, and can be judged only in lock step", found)
	}
	return found, err
}

// Judged gives the properties with these names, each once, or with none all the promises that mean something in the model.
func (s *Stack) Judged(names []string) (chosen []spec.Property, err error) {
	if names == nil {
		return slices.DeleteFunc(slices.Clone(s.Properties), func(p spec.Property) bool { return p.LockStep && !s.Model.LockStep }), nil
	}
	for _, name := range names {
		p, err := s.Property(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chosen, func(q spec.Property) bool { return q.Code == p.Code }) {
			chosen = append(chosen, p)
		}
	}
	return chosen, nil
}

// Promises reports whether the abstraction promises a property.
func (s *Stack) Promises(p spec.Property) bool {
	return slices.ContainsFunc(s.Properties, func(q spec.Property) bool { return q.Code == p.Code })
}

// With gives the stack with its model changed by a set-up line, such as "links fifo".
func (s *Stack) With(line string) (*Stack, error) {
	c := lex(line)
	changed := *s
	changed.Setup = append(slices.Clone(s.Setup), line)
	c.modelLine(&changed.Model)
	c.end()
	return &changed, cmp.Or(c.err, changed.Model.Validate())
}

// Tolerating gives the stack with no more than so many faults, which its model must allow.
func (s *Stack) Tolerating(f int) *Stack {
	if sim.Bound(f) == s.Model.Crashes {
		return s
	}
	changed := *s
	changed.Setup = append(slices.Clone(s.Setup), "allow "+s.Model.Faults(f))
	changed.Model.Crashes = sim.Bound(f)
	return &changed
}

// Words gives the values that a liar may put for those of some requests, each once.
func (s *Stack) Words(calls []spec.Call) (words []string) {
	open := false
	for _, c := range calls {
		if r := s.request(c.Verb); r != nil {
			words, open = slices.Concat(words, c.Args, r.values), open || r.values == nil
		}
	}
	if slices.Sort(words); open && (words == nil || words[0] == words[len(words)-1]) {
		words = append(words, forge.Stranger)
	}
	return slices.Compact(words)
}

// Addressed reports whether the request with this verb names a process.
func (s *Stack) Addressed(verb string) bool {
	r := s.request(verb)
	return r != nil && strings.Contains(string(r.form), trace.ProcessSlot)
}

// Form gives that of the request with this verb, which must exist.
func (s *Stack) Form(verb string) string { return string(s.request(verb).form) }

// Repeats reports whether the abstraction may give the same indication for ever.
func (s *Stack) Repeats() bool { return s.repeats > 0 }
