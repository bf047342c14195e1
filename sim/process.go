package sim

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
	"github.com/upon/upon/trace"
)

const nobody upon.ID = -1

// process is the [upon.Runtime] of one process. It outlives a crash; its host does not.
type process struct {
	world *World
	id    upon.ID
	host  *upon.Host
	view  view
	paced []Paced

	handling string // the module whose handler is running, if layers are recorded

	skew     time.Duration // how far its clock is ahead of the world's
	alarm    time.Duration // when its next timer falls due, on the world's clock
	timeouts int
	coins    *rand.Rand
	forced   []int // its next random choices
	drew     int   // the length of the trace at its latest
	disk     map[string]any

	crashedAfter   int // the last message numbered before its latest crash
	sent, received int
}

func (p *process) Send(to upon.ID, m any) {
	w := p.world
	watch := w.watcher.admit(p.id, m, &w.config)
	p.sent++
	number := w.network.add(p.id, to, m, w.now, watch)
	if w.config.Trace {
		w.record(trace.Send, p.id, to, number, p.handling, watch.asSent(m))
	}
	if w.down.Has(to) && !w.config.Model.Recovery {
		w.network.remove(w.network.get(number))
	}
}

func (p *process) Now() time.Duration { return p.world.now + p.skew }

// Choose has a stream for each process, so that deleting the steps of one from a
// run leaves the choices of the others as they were.
func (p *process) Choose(n int) (choice int) {
	w, forced := p.world, len(p.forced) > 0
	w.draws++
	switch p.drew = len(w.events); {
	case forced:
		choice, p.forced = min(p.forced[0], n-1), p.forced[1:]
	case w.config.Solo != nil && n > ManyFaces:
		choice = rand.New(rand.NewPCG(w.config.Seed, uint64(p.drew))).IntN(n)
	case p.coins == nil:
		coins := rand.NewPCG(w.config.Seed, uint64(p.id))
		if w.config.Solo != nil { // alone, processes that are alike draw alike
			coins.Seed(0, 0)
		}
		p.coins = rand.New(coins)
		fallthrough
	default:
		choice = p.coins.IntN(n)
	}
	if forced || w.config.Solo != nil {
		w.effect(trace.Draw, p.id, 0, n, "", choice)
	}
	return choice
}

// Seed is that of the Config if any process has made a random choice, or else zero.
func (w *World) Seed() uint64 {
	for i := range w.processes {
		if w.processes[i].coins != nil {
			return w.config.Seed
		}
	}
	return 0
}

func (p *process) Store(key string, pointer any) {
	if p.disk == nil {
		p.disk = map[string]any{}
	}
	p.disk[key] = p.detach(key, pointer)
}

// detach gives a pointer to a value that shares nothing that can change.
func (p *process) detach(key string, pointer any) any {
	if value.FrozenAt(pointer) {
		return pointer
	}
	copied, flaw := value.Copy(pointer)
	if flaw != nil {
		panic(upon.Uncarried("stored "+key, flaw.What, flaw.Remedy))
	}
	return copied
}

func (p *process) Load(key string, pointer any) bool {
	stored, ok := p.disk[key]
	if !ok {
		return false
	}
	from, to := reflect.TypeOf(stored), reflect.TypeOf(pointer)
	if from != to {
		panic(&upon.Breach{
			Kind:   upon.Misuse,
			What:   fmt.Sprintf("stored %s as a %v, and loads it as a %v", key, from.Elem(), to.Elem()),
			Remedy: "Give each stable variable of a module a name of its own.",
		})
	}
	reflect.ValueOf(pointer).Elem().Set(reflect.ValueOf(p.detach(key, stored)).Elem())
	return true
}

func (p *process) Erase(key string) { delete(p.disk, key) }

func (p *process) Keys(prefix string) []string { return value.KeysWith(p.disk, prefix) }

func (p *process) Indicated(m *upon.Module, name string, from upon.ID, v any) {
	p.world.effect(trace.Trigger, p.id, from, 0, m.Name()+"."+name, v)
}

func (p *process) Handling(m *upon.Module) { p.handling = m.Name() }

// HasRoles reports whether the run gives any process a role.
func HasRoles(p *upon.Process) bool {
	ours, ok := p.Runtime().(*process)
	return ok && len(ours.world.config.Roles) > 0
}

// Role gives the processes that [Config.Roles], or the "role" lines of a scenario,
// list under a name. In a run that has no roles, everybody plays every one.
func Role(p *upon.Process, name string) upon.Group {
	if HasRoles(p) {
		return p.Runtime().(*process).world.config.Roles[strings.ToLower(name)]
	}
	return upon.GroupOf(p.All()...)
}

// Tolerated gives the f that an algorithm is to be built with: the most processes that may fail
// in this run. Where the model's bound depends on the size, a check tries each f up to it.
func Tolerated(p *upon.Process) int {
	w := simulated(p, "asked how many processes may fail", "Give the algorithm a number of your own.").world
	w.told = true
	return w.config.Model.Crashes.Of(w.config.N)
}

// Told reports whether a stack has called [Tolerated].
func (w *World) Told() bool { return w.told }

// simulated fails the step of a process that has another runtime.
func simulated(p *upon.Process, did, remedy string) *process {
	ours, ok := p.Runtime().(*process)
	if !ok {
		panic(&upon.Breach{Kind: upon.NoOracle, What: did + ", which only the simulator can give", Remedy: remedy})
	}
	return ours
}
