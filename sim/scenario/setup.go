package scenario

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/trace"
)

// The first words of the set-up lines.
var (
	modelWords = []string{"model", "links", "timing", "allow"}
	setupWords = append([]string{"algorithm", "processes", "role", "own", "seed"}, modelWords...)
)

// Allowances lists what may follow "allow", besides a number of crashes or liars.
func Allowances() []string { return []string{"omissions", "amnesia", "half-quorums", "lies"} }

// modelLine reads a line that changes the model.
func (c *cursor) modelLine(model *sim.Model) {
	var err error
	switch c.oneOf("line about the model", modelWords...) {
	case "model":
		c.usage = "model fail-stop"
		*model, err = sim.ModelNamed(c.word("the name of a model"))
	case "links":
		c.usage = "links fifo"
		model.Links, err = sim.LinksNamed(c.word("a kind of links"))
	case "timing":
		c.usage = "timing synchronous 10ms, or: timing drifting 10%"
		model.MaxDelay, model.Drift = 0, 0
		switch c.oneOf("timing", "synchronous", "asynchronous", "drifting") {
		case "synchronous":
			if model.MaxDelay = sim.Synchronous.MaxDelay; !c.done() {
				model.MaxDelay = max(c.duration(), 1)
			}
		case "drifting":
			typed := c.word("a percentage")
			if c.accept("%") {
				typed += "%"
			}
			number, isShare := strings.CutSuffix(typed, "%")
			if model.Drift, _ = strconv.Atoi(number); !isShare || model.Drift < 1 || model.Drift > 99 {
				c.fail(c.howTo(), "a bound on drift is from 1%% to 99%%, not %s", text.Quote(typed))
			}
		}
	case "allow":
		c.usage = `allow 2 crashes, or: allow omissions`
		if c.seesNumber() || c.done() {
			model.Crashes = sim.Bound(c.number(MaxProcesses))
			model.Lies = strings.HasPrefix(c.oneOf("fault to count", "crashes", "crash", "liars", "liar"), "liar") || model.Lies
			model.Overreach = model.Lies // whoever counts the liars means it
		} else if i := slices.Index(Allowances(), c.oneOf("fault", Allowances()...)); i >= 0 {
			*[]*bool{&model.Omissions, &model.Amnesia, &model.HalfQuorums, &model.Lies}[i] = true
		}
	}
	c.failWith(err)
}

// setupLine reads a set-up line that is not about the model.
func (p *parser) setupLine(c *cursor) {
	switch s := p.script; c.oneOf("set-up line", setupWords...) {
	case "algorithm":
		c.usage = "algorithm lazy-rb"
		p.algorithm = c.run("the name of an algorithm")
		for !c.done() {
			if c.accept("=") {
				p.algorithm += "=" + c.run("the value of a setting")
			} else {
				p.algorithm += " " + c.run("a name or a setting")
			}
		}
		p.algorithm = strings.ReplaceAll(p.algorithm, "= ", "=")
	case "processes":
		c.usage = "processes P1 P2 P3"
		if len(s.Names) > 0 {
			c.fail(`Have one "processes" line, before any "role".`, "the processes are already named")
		}
		if c.seesNumber() && len(c.tokens) == 1 {
			if s.Names = trace.Numbered(int(c.number(MaxProcesses))); len(s.Names) == 0 {
				c.fail(c.howTo(), "a system has at least one process")
			}
			p.closed = true
			return
		}
		p.declare(c)
		p.closed = true
	case "role":
		c.usage = "role acceptor a1 a2 a3"
		role := c.keyword()
		c.word("the name of a role")
		members := s.Roles[role]
		for _, id := range p.declare(c) {
			members.Add(id)
		}
		if s.Roles == nil {
			s.Roles = map[string]upon.Group{}
		}
		s.Roles[role] = members
	case "own":
		c.usage = "own copies delayed"
		c.need("copies", "delayed")
		s.OwnCopiesDelayed = true
	case "seed":
		c.usage = "seed 7"
		s.Seed = c.number(math.MaxUint64)
	}
}

// declare reads a list of processes. Until a "processes" line has closed the system,
// a name that is new adds one.
func (p *parser) declare(c *cursor) []upon.ID {
	const longestName = 32
	if p.closed {
		return p.processes(c)
	}
	var ids []upon.ID
	for len(ids) == 0 && c.err == nil || !c.done() {
		keyword := c.keyword()
		name := c.word("the name of a process")
		id := p.find(name)
		switch {
		case c.err != nil:
		case slices.Contains(ids, id):
			c.fail("Give each its own name: letter case does not tell them apart.", "%s is named twice", text.Quote(name))
		case id < 0 && len(p.script.Names) == MaxProcesses:
			c.fail("Use fewer.", "a scenario has at most %d processes", MaxProcesses)
		case keyword == "" || text.Word(name) != name || text.Width(name) > longestName || strings.ContainsAny(name, "#."):
			c.fail("Use one word of at most 32 letters and digits.", "%s cannot name a process", text.Quote(name))
		case slices.Contains(slices.Concat(setupWords, verbs[:], []string{"nobody", "holds", "violated", "to"}), keyword):
			c.fail("Choose another name.", "%s is a word of the language, and cannot name a process", text.Quote(name))
		case id < 0:
			id = upon.ID(len(p.script.Names))
			p.script.Names = append(p.script.Names, name)
		}
		ids = append(ids, max(id, 0))
		c.accept(",")
	}
	return ids
}
