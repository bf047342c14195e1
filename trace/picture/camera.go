package picture

import (
	"regexp"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
)

// What is kept of one variable, so that a run costs no more than its length.
const (
	mostElements  = 40
	variableWidth = 1000
)

// Camera follows the variables of a run. The zero Camera has seen nothing.
type Camera struct {
	// From is the first step whose variables are wanted, as the trace numbers them. Of the
	// steps before it, only the last of each process has any.
	From int

	layers    []string
	top       string
	detectors map[string]bool
	latest    map[upon.ID][]Change
	changes   map[int][]Change // by step
	unseen    map[upon.ID]glimpse
}

// glimpse is a stack that has not been described since its latest step.
type glimpse struct {
	step  int
	stack []*upon.Module
}

// Shoot notes the stack of a process after one of its steps.
func (c *Camera) Shoot(names trace.Names, step int, at upon.ID, stack []*upon.Module) {
	c.open()
	c.learn(stack, step <= len(names))
	if c.unseen[at] = (glimpse{step, stack}); step >= c.From {
		c.CatchUp(names)
	}
}

func (c *Camera) open() {
	if c.latest == nil {
		c.detectors, c.latest, c.changes = map[string]bool{}, map[upon.ID][]Change{}, map[int][]Change{}
		c.unseen = map[upon.ID]glimpse{}
	}
}

// Unload takes out what has been noted of a step, for another camera to Load, as when each process has its own.
func (c *Camera) Unload(step int) (layers []string, changes []Change) {
	changes = c.changes[step]
	delete(c.changes, step)
	return slices.Clone(c.layers), changes
}

// Load adds what another camera has noted, as that of a step.
func (c *Camera) Load(step int, layers []string, changes []Change) {
	if c.open(); len(layers) > len(c.layers) {
		c.layers, c.top = layers, layers[len(layers)-1]
	}
	c.changes[step] = append(c.changes[step], changes...)
}

// CatchUp notes the stacks that are still unseen, as they are now.
func (c *Camera) CatchUp(names trace.Names) {
	for q, g := range c.unseen {
		c.describe(names, g.step, q, g.stack)
	}
	clear(c.unseen)
}

func (c *Camera) describe(names trace.Names, step int, at upon.ID, stack []*upon.Module) {
	var now []Change
	for _, m := range stack {
		switch v := names.Glance(m, stack, mostElements); {
		case v.Shape == trace.Record:
			for i, key := range v.Keys {
				if wiring := v.Items[i].Shape == trace.Record && len(v.Items[i].Items) == 0 && !v.Items[i].Boxed; key.Text != "self" && !wiring {
					now = append(now, Change{text.Safe(m.Name()), key.Text, text.Clip(v.Items[i].String(), variableWidth)})
				}
			}
		case m.State() != nil:
			now = append(now, Change{text.Safe(m.Name()), "state", text.Clip(v.String(), variableWidth)})
		}
	}
	c.changes[step], c.latest[at] = difference(c.latest[at], now), now
}

// IsBlank reports whether it has seen no step.
func (c *Camera) IsBlank() bool { return c.latest == nil }

func difference(before, now []Change) (changes []Change) {
	old := make(map[Change]string, len(before))
	for _, v := range before {
		old[Change{Module: v.Module, Name: v.Name}] = v.Value
	}
	for _, v := range now {
		key := Change{Module: v.Module, Name: v.Name}
		if old[key] != v.Value {
			changes = append(changes, v)
		}
		delete(old, key)
	}
	for _, v := range before {
		if key := (Change{Module: v.Module, Name: v.Name}); old[key] != "" {
			changes = append(changes, key)
		}
	}
	return changes
}

// learn puts each new layer just above the one below it in this stack.
func (c *Camera) learn(stack []*upon.Module, starting bool) {
	place := 0
	for _, m := range stack {
		layer := layerOf(m.Name())
		if i := slices.Index(c.layers, layer); i >= 0 {
			place = i + 1
		} else {
			c.layers, place = slices.Insert(c.layers, place, layer), place+1
		}
		switch m.State().(type) {
		case interface{ OnCrash(func(upon.ID)) }, interface{ OnSuspect(func(upon.ID)) }, interface{ OnTrust(func(upon.ID)) }:
			c.detectors[layer] = true
		}
		if starting && !strings.Contains(m.Name(), "[") {
			c.top = layer
		}
	}
}

var scopeKey = regexp.MustCompile(`\[[^]]*]`)

// layerOf gives "slot.cons" for the module "slot[3].cons".
func layerOf(module string) string {
	if strings.Contains(module, "[") {
		module = scopeKey.ReplaceAllString(module, "")
	}
	return text.Safe(module)
}
