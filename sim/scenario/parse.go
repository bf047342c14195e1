package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// Parse reads a scenario. find gives the stack for what follows "algorithm" in the
// file, or for the empty string if it has no such line. The error for bad lines
// holds an [*Error] for each of the first few.
func Parse(file string, r io.Reader, find func(algorithm string) (*Stack, error)) (*Script, error) {
	lines, err := readLines(file, r)
	if err != nil {
		return nil, err
	}
	p := parser{script: &Script{File: file}, ids: map[string]upon.ID{}}
	first, err := p.setup(lines, find)
	if err != nil {
		return nil, err
	}
	if err := p.moves(lines, first); err != nil {
		return nil, err
	}
	return p.script, nil
}

// ParseLines reads moves and expectations that are to follow the script, which it leaves as it is.
func (s *Script) ParseLines(source string) ([]Line, error) {
	lines, err := readLines(s.File, strings.NewReader(source))
	if err != nil {
		return nil, err
	}
	p := parser{script: &Script{File: s.File, Stack: s.Stack, Names: s.Names}, ids: map[string]upon.ID{}}
	err = p.moves(lines, 0)
	return p.script.Lines, err
}

func (p *parser) moves(lines []string, first int) error {
	const mostErrors = 5
	var faults []error
	for i := first; i < len(lines) && len(faults) < mostErrors; i++ {
		c := lex(lines[i])
		if p.note(c); len(c.tokens) == 0 {
			continue
		}
		l := p.line(c)
		l.Comment = p.comment()
		if l.Op.InRound() && l.Round == 0 {
			l.Round = c.inRound()
		}
		if l.Number = i + 1; l.Op.repeats() && c.seesNumber() {
			if l.Times = int(c.number(MaxLines)); l.Times == 0 {
				c.fail("Delete the line.", "a move is made at least once")
			}
			c.need("times")
		}
		p.script.Lines = append(p.script.Lines, l)
		if c.end(); c.err != nil {
			faults = append(faults, &Error{p.script.File, i + 1, c.err})
		}
	}
	p.script.Closing = p.comment()
	return errors.Join(faults...)
}

func (p *parser) note(c *cursor) {
	if c.remark != "" {
		p.remarks = append(p.remarks, c.remark)
	}
}

// comment gives the comments that have been noted since it was last called, as one paragraph.
func (p *parser) comment() string {
	paragraph := strings.Join(p.remarks, " ")
	p.remarks = nil
	return paragraph
}

type parser struct {
	script    *Script
	algorithm string
	roleLines []Line
	remarks   []string
	closed    bool               // no more processes may be named
	ids       map[string]upon.ID // by folded name
}

// setup reads the set-up, and gives the index of the line after it.
func (p *parser) setup(lines []string, find func(string) (*Stack, error)) (next int, err error) {
	s := p.script
	var changes []Line // to the model, which comes with the stack
	algorithmAt := 0
	for ; next < len(lines); next++ {
		c := lex(lines[next])
		keyword := c.keyword()
		switch {
		case len(c.tokens) == 0:
		case slices.Contains(modelWords, keyword):
			// "model" goes first wherever it stands, or it would undo the others.
			at := len(changes)
			if keyword == "model" {
				at = 0
			}
			changes = slices.Insert(changes, at, Line{Number: next + 1, source: c.source})
			if keyword == "model" && len(changes) > 1 && lex(changes[1].source).sees("model") {
				c.fail("Keep one of the two lines.", "the model is already named")
			}
		case keyword == "algorithm" && algorithmAt != 0:
			c.fail("Keep one of the two lines.", "the algorithm is already named")
		case slices.Contains(setupWords, keyword):
			p.setupLine(c)
			if c.end(); keyword == "algorithm" {
				algorithmAt = next + 1
			} else if keyword == "role" {
				p.roleLines = append(p.roleLines, Line{Number: next + 1, source: c.source})
			}
		case c.err == nil && p.find(c.tokens[0].text) < 0 && !slices.Contains(verbs[1:], keyword):
			p.unknownStart(c)
		case c.err == nil:
			return next, p.bind(find, algorithmAt, changes, next+1)
		}
		if c.err != nil {
			return 0, &Error{s.File, next + 1, c.err}
		}
		if p.note(c); keyword != "" && p.remarks != nil {
			s.Opening = strings.TrimSpace(s.Opening + " " + p.comment())
		}
	}
	return next, p.bind(find, algorithmAt, changes, next)
}

func (p *parser) bind(find func(string) (*Stack, error), algorithmAt int, changes []Line, end int) (err error) {
	s := p.script
	if s.Stack, err = find(p.algorithm); err != nil {
		return &Error{s.File, cmp.Or(algorithmAt, 1), err}
	}
	if s.ModelLine = cmp.Or(algorithmAt, 1); len(changes) > 0 && lex(changes[0].source).sees("model") {
		s.ModelLine = changes[0].Number
	}
	for _, change := range changes {
		if s.Stack, err = s.Stack.With(change.source); err != nil {
			return &Error{s.File, change.Number, err}
		}
	}
	if len(s.Names) == 0 {
		return &Error{s.File, end, noProcesses}
	}
	return p.checkRoles()
}

func (p *parser) checkRoles() error {
	s := p.script
	if s.Stack.Roles == nil {
		return nil
	}
	for _, l := range p.roleLines {
		c := lex(l.source)
		c.need("role")
		if c.oneOf("role", slices.Concat(s.Stack.Roles.Needed, s.Stack.Roles.Optional)...); c.err != nil {
			return &Error{s.File, l.Number, c.err}
		}
	}
	for _, role := range s.Stack.Roles.Needed {
		if _, given := s.Roles[role]; !given && p.roleLines != nil {
			return &Error{s.File, p.roleLines[0].Number, mistake(fmt.Sprintf(`Add a line "role %s ...".`, role), "nobody has the role %s", role)}
		}
	}
	return nil
}

var noProcesses = mistake(`Put a line such as "processes P1 P2 P3" before the first event.`, "no process is named yet")

func (p *parser) unknownStart(c *cursor) {
	starts := slices.Concat(p.script.Names, []string{"expect", "settle", "lose", "duplicate", "partition", "heal", "wait", "after", "loop", "repeat"}, setupWords)
	word := c.tokens[0].text
	mend := text.Suggest(word, starts)
	if len(p.script.Names) == 0 && !strings.HasPrefix(mend, "Did") {
		c.failWith(noProcesses)
	}
	c.fail(mend, "a line starts with a process or a keyword, and %s is neither", text.Quote(word))
}

// find gives the process of a name, or a negative ID.
func (p *parser) find(name string) upon.ID {
	for i := len(p.ids); i < len(p.script.Names); i++ {
		p.ids[text.Fold(p.script.Names[i])] = upon.ID(i)
	}
	if id, ok := p.ids[text.Fold(name)]; ok {
		return id
	}
	return -1
}

func (p *parser) process(c *cursor) upon.ID {
	name := c.word("a process")
	id := p.find(name)
	if id < 0 && c.err == nil {
		c.failWith(text.Unknown("process", name, p.script.Names))
	}
	return max(id, 0)
}

// processes reads one or more, up to the end of the line or a bar, or to "in round".
func (p *parser) processes(c *cursor) []upon.ID {
	var ids []upon.ID
	for len(ids) == 0 || !c.done() && !c.sees("|") && !c.sees("in", "round") {
		ids = append(ids, p.process(c))
		c.accept(",")
	}
	return ids
}

// line reads a line that follows the set-up.
func (p *parser) line(c *cursor) (l Line) {
	switch keyword := c.keyword(); {
	case c.err != nil:
	case slices.Contains(setupWords, keyword):
		c.fail("Move it up.", "the set-up comes before the first event")
	case c.accept("lose"), c.accept("duplicate"):
		l.Op, c.usage = Op(slices.Index(verbs[:], keyword)), keyword+" m from P1 to P3"
		l.Pick = c.pick()
		c.need("from")
		l.Peer = p.process(c)
		c.need("to")
		l.At = p.process(c)
	case c.accept("wait"):
		l.Op, c.usage = Wait, "wait 10ms"
		l.Time = c.duration()
	case c.accept("after"):
		l.Op, c.usage = EndRound, "after round 2"
		c.need("round")
		l.Round = c.round()
	case c.accept("partition"):
		l.Op, c.usage = Partition, "partition P1 P2 | P3, or: partition one way P1 P2 | P3"
		l.OneWay = p.find("way") < 0 && c.accept("one", "way")
		for len(l.Sides) == 0 || c.accept("|") {
			l.Sides = append(l.Sides, p.processes(c))
		}
	case c.accept("heal"), c.accept("loop"), c.accept("repeat"):
		l.Op, c.usage = Op(slices.Index(verbs[:], keyword)), keyword
	case c.accept("settle"):
		l.Op, c.usage = Settle, "settle, or: settle within 10ms seed 7, or: settle in bursts every 10ms"
		if l.Bursts = c.accept("in", "bursts", "every"); l.Bursts {
			l.Time = c.duration()
		} else if c.accept("within") {
			if l.Time = c.duration(); c.accept("seed") {
				l.Seed = c.number(math.MaxUint64)
			}
		}
	case c.accept("expect"):
		l.Op, l.source = Expect, c.source
		l.expect = p.expectation(c, &l)
	case p.find(c.tokens[0].text) < 0:
		p.unknownStart(c)
	default:
		l.At = p.process(c)
		p.deed(c, &l)
	}
	return l
}

// deed reads the rest of a line that starts with a process.
func (p *parser) deed(c *cursor, l *Line) {
	var choices []string
	for _, r := range p.script.Stack.requests {
		choices = append(choices, r.verb)
	}
	choices = slices.Concat(choices, verbs[Receive:Receive+1], verbs[Crash:Timeout+1])
	c.usage = "P1 " + choices[0] + " ..."
	for _, i := range p.script.Stack.indications {
		if verb := i.form.Verb(); c.sees(verb) && !slices.Contains(choices, verb) {
			c.fail(fmt.Sprintf(`Let it receive a message, with "receives", and then write "expect %s %s ...".`, p.script.Names[l.At], i.past),
				"what a process %s is up to its algorithm", verb)
		}
	}
	verb := c.oneOf("verb", choices...)
	if r := p.script.Stack.request(verb); r != nil {
		l.Op, l.Call = Request, p.call(c, l.At, r)
		return
	}
	c.usage = "P1 " + verb
	switch l.Op = Op(max(0, slices.Index(verbs[:], verb))); l.Op {
	case Receive:
		c.usage = "P2 receives m from P1"
		l.Pick = c.pick()
		c.need("from")
		l.Peer = p.process(c)
	case Crash:
		c.usage = "P1 crashes, or: P1 crashes reaching P2 P3"
		if l.Round = c.inRound(); p.script.Stack.Model.LockStep {
			c.usage = "P1 crashes in round 2 reaching P2 P3"
		}
		if l.Silently = c.accept(trace.Silently); !l.Silently && c.accept("reaching") {
			if l.Reaching = new(upon.Group); !c.accept("nobody") {
				*l.Reaching = upon.GroupOf(p.processes(c)...)
			}
		}
	case Say:
		c.usage = "P1 says m to P2 P3, or in lock step: P1 says m to all in round 2"
		l.Said.written = c.pattern()
		if c.need("to"); p.find("all") < 0 && c.accept("all") {
			l.Reaching = new(upon.Group)
			for id := range upon.ID(len(p.script.Names)) {
				l.Reaching.Add(id)
			}
		} else {
			l.Reaching = new(upon.GroupOf(p.processes(c)...))
		}
	case Draw:
		c.usage += " 0"
		l.Seed = c.number(math.MaxInt)
	case Idle:
		c.usage += " 10ms"
		l.Time = c.duration()
	case Recover:
		l.Blank = c.accept(trace.Blank)
	case Detect, Suspect, Restore, Trust:
		c.usage += " P2"
		l.Peer = p.process(c)
		l.ForGood = l.Op == Suspect && c.accept("for", "good")
	case Timeout:
		c.usage += " out"
		c.need("out")
	}
}

// call reads a request by its form, and then its cue if it has one.
func (p *parser) call(c *cursor, at upon.ID, r *request) spec.Call {
	call := spec.Call{At: at, Verb: r.verb}
	c.usage = "P1 " + string(r.form)
	if r.slots > 0 {
		c.usage += ", with quotes around what has spaces"
	}
	words, leads := trace.Options(string(r.form))
	for _, word := range words[1:] {
		switch {
		case word == trace.ProcessSlot:
			call.Peer = p.process(c)
		case trace.IsSlot(word) && leads != nil && len(c.tokens) > 1 && c.tokens[1].mark && c.tokens[1].text == "=":
			c.wanted("the " + strings.Trim(word, "<>"))
		case trace.IsSlot(word):
			arg := c.run("the " + strings.Trim(word, "<>"))
			if call.Args = append(call.Args, arg); r.values != nil && !slices.Contains(r.values, arg) {
				c.fail("Write "+text.List(r.values, "or")+".", "a process never %s %s", r.verb, text.Quote(arg))
			}
		default:
			c.need(word)
		}
	}
	call.Args = append(call.Args, c.options(leads)...)
	if c.accept("when") {
		var choices []string
		for _, i := range p.script.Stack.indications {
			choices = append(choices, i.form.Verb())
		}
		c.usage = "P1 " + string(r.form) + " when it " + strings.Join(choices, "|") + " <value>"
		c.need("it")
		if call.When = (&spec.Cue{Verb: c.oneOf("indication", choices...)}); !c.done() {
			call.When.Value = c.run("a value")
		}
	}
	return call
}

// options reads the slots that may be left out, in any order.
func (c *cursor) options(leads []string) []string {
	args := make([]string, len(leads))
	for i := 0; i < len(leads); i++ {
		if args[i] == "" && c.accept(strings.Fields(strings.ReplaceAll(leads[i], "=", " ="))...) {
			args[i], i = c.word("a word"), -1
		}
	}
	return args
}
