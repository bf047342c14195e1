package synchronous

import (
	"fmt"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/round"
)

// EIG is agreement among processes of which some lie, by exponential information gathering: the
// algorithm of Pease, Shostak and Lamport, on the tree of Bar-Noy, Dolev, Dwork and Strong.
//
// A liar can tell each process something else, so a process asks the others what they were told,
// and what they were told that others were told, f+1 deep. The node [i, j, k] of its tree holds
// what k says that j says that i proposed. Then, from the leaves up, it replaces what each node
// holds by the majority of its children, and decides the root.
//
//	Implements  Byzantine agreement (C1, C3, C4, V3)
//	Uses        synchronous rounds, in which a process knows who has sent a message
//	Model       at most f liars, with n > 3f
//	Cost        f+1 rounds, (f+1)·n(n-1) messages of up to n^f values
//
// Why it works:
//
//   - If a path ends in a correct process, all correct processes resolve its node to what that
//     process said. They heard the same, the correct ones relay it, and those are most of the
//     children: there are at least n-f > 2f.
//   - V3: so the correct children of the root, which are most, resolve to their proposals.
//   - C4: a path to a leaf has f+1 processes, so one is correct, and all resolve the node there
//     alike. A node whose children are all resolved alike is too, and so on up to the root.
//   - C1, C3: a process decides at the end of round f+1, and halts.
type EIG[V comparable] struct {
	p        *upon.Process
	rounds   round.Runner
	decide   *upon.Indication[V]
	f        int
	fallback V

	tree node[V]
}

type node[V any] struct {
	val      V
	children []node[V] // by process; those for the processes on its own path are not used
}

// claim says what its sender holds at a node.
type claim[V any] struct {
	Path  []upon.ID
	Value V
}

// MaxLeaves is the size of the largest tree that [NewEIG] builds.
const MaxLeaves = 1 << 16

// NewEIG builds agreement that bears f liars. It refuses to if n ≤ 3f, or if n(n-1)…(n-f) is above
// [MaxLeaves]. fallback stands for silence, and for the lack of a majority.
func NewEIG[V comparable](p *upon.Process, rounds round.Runner, f int, fallback V) *EIG[V] {
	p.Tolerate(f, 3)
	for depth, leaves := 0, 1; depth <= min(f, p.N()-1); depth++ {
		if leaves *= p.N() - depth; leaves > MaxLeaves {
			panic(&upon.Breach{
				Kind: upon.Refused, What: fmt.Sprintf("needs a tree of more than %d leaves for n = %d and f = %d", MaxLeaves, p.N(), f),
				Remedy: "Use fewer processes or faults, or phase king, whose messages are small.",
			})
		}
	}
	c := &EIG[V]{p: p, rounds: rounds, f: f, fallback: fallback}
	c.decide = upon.NewIndication[V](p.Mount("cons", c), "Decide")
	round.Attach(p, rounds, c)
	return c
}

// OnDecide subscribes to ⟨c, Decide | v⟩.
func (c *EIG[V]) OnDecide(h func(V)) { c.decide.Handle(h) }

// Propose is upon event ⟨c, Propose | v⟩.
func (c *EIG[V]) Propose(v V) {
	c.tree.val = v
	c.rounds.Start()
}

// Messages relays the lowest level of the tree, but for what has already passed through this process.
func (c *EIG[V]) Messages(r int, out *round.Outbox[[]claim[V]]) {
	var claims []claim[V]
	c.level(&c.tree, make([]upon.ID, 0, r), r-1, func(x *node[V], path []upon.ID) {
		if !slices.Contains(path, c.p.Self()) {
			claims = append(claims, claim[V]{slices.Clone(path), x.val})
		}
	})
	out.ToAll(claims)
}

// Transition adds a level to the tree, and after the last resolves it.
func (c *EIG[V]) Transition(r int, in round.Inbox[[]claim[V]]) (halt bool) {
	c.level(&c.tree, make([]upon.ID, 0, r), r-1, func(x *node[V], _ []upon.ID) {
		x.children = slices.Repeat([]node[V]{{val: c.fallback}}, c.p.N())
	})
	for q, claims := range in.All() {
		for _, m := range claims {
			// C4: a liar speaks only for itself, and cannot change what it said in an earlier round.
			if x := c.find(m.Path); x != nil && len(m.Path) == r-1 {
				x.children[q].val = m.Value
			}
		}
	}
	if r <= c.f {
		return false
	}
	c.decide.Trigger(c.resolve(&c.tree, upon.Group{}))
	return true
}

// level visits the nodes that are so many levels below x.
func (c *EIG[V]) level(x *node[V], path []upon.ID, down int, visit func(*node[V], []upon.ID)) {
	if down == 0 {
		visit(x, path)
		return
	}
	for q := range upon.ID(len(x.children)) {
		if !slices.Contains(path, q) {
			c.level(&x.children[q], append(path, q), down-1, visit)
		}
	}
}

// find gives the node of a path if it has children, or else nil: a liar may name any path.
func (c *EIG[V]) find(path []upon.ID) *node[V] {
	x := &c.tree
	for _, q := range path {
		if q < 0 || int(q) >= c.p.N() || x.children[q].children == nil {
			return nil
		}
		x = &x.children[q]
	}
	return x
}

func (c *EIG[V]) resolve(x *node[V], path upon.Group) V {
	if x.children == nil {
		return x.val
	}
	values := make([]V, 0, len(x.children))
	for q := range upon.ID(len(x.children)) {
		if longer := path; longer.Add(q) { // C4: not those on the path already, so that it has f+1 different ones
			values = append(values, c.resolve(&x.children[q], longer))
		}
	}
	if v, copies := commonest(values); 2*copies > len(values) {
		return v
	}
	return c.fallback
}
