// Package kv is a key-value store as a state machine for package smr, with the one command of "Paxos Made Live": a
// list of tests, some writes for if all of them hold, and others for if not. Put and compare-and-swap are cases of it.
//
// A key that is absent has the empty string for its value, so to write that deletes it.
package kv

import (
	"encoding/binary"
	"errors"
	"hash/fnv"

	"github.com/upon/upon"
)

// Pair is a key and a value: to be written, or to be compared with the one that is there.
type Pair struct{ Key, Value string }

// Txn is a guarded multi-operation. It takes effect at one instant.
type Txn struct {
	If []Pair
	// Epoch, if not zero, is one more test: that the leader has not changed since a [Result] gave this.
	Epoch      int
	Then, Else []Pair
}

// Result says whether all the tests held, and what the keys had before: those of the tests, and then those that were written.
type Result struct {
	OK     bool
	Before []string
	Epoch  int
}

// Put writes a value.
func Put(key, v string) Txn { return Txn{Then: []Pair{{key, v}}} }

// Swap writes a value if the key has the old one.
func Swap(key, old, v string) Txn { return Txn{If: []Pair{{key, old}}, Then: []Pair{{key, v}}} }

// Machine is the store. The zero Machine is empty.
type Machine struct {
	values upon.Map[string, string]
	sum    uint64
}

// Get gives the value of a key.
func (m *Machine) Get(key string) string {
	v, _ := m.values.Get(key)
	return v
}

// Apply carries out a Txn.
func (m *Machine) Apply(t Txn, epoch int) Result {
	r := Result{OK: t.Epoch == 0 || t.Epoch == epoch, Epoch: epoch}
	for _, test := range t.If {
		v := m.Get(test.Key)
		r.OK, r.Before = r.OK && v == test.Value, append(r.Before, v)
	}
	writes := t.Then
	if !r.OK {
		writes = t.Else
	}
	for _, w := range writes {
		r.Before = append(r.Before, m.write(w))
	}
	return r
}

func (m *Machine) write(w Pair) (before string) {
	if before = m.Get(w.Key); before != "" {
		m.sum -= hash(w.Key, before)
		m.values.Delete(w.Key)
	}
	if w.Value != "" {
		m.sum += hash(w.Key, w.Value)
		m.values.Put(w.Key, w.Value)
	}
	return before
}

func hash(key, v string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(appendText(appendText(nil, key), v)) // a hash takes anything
	return h.Sum64()
}

// Checksum is a sum over the pairs, which each write keeps up to date.
func (m *Machine) Checksum() uint64 { return m.sum }

// Snapshot gives each key and its value, each after its length.
func (m *Machine) Snapshot() (b []byte) {
	for key, v := range m.values.All() {
		b = appendText(appendText(b, key), v)
	}
	return b
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Restore reads a snapshot.
func (m *Machine) Restore(b []byte) error {
	*m = Machine{}
	for len(b) > 0 {
		var pair [2]string
		for i := range pair {
			size, width := binary.Uvarint(b)
			if width <= 0 || size > uint64(len(b)-width) {
				return errors.New("the snapshot is cut short")
			}
			pair[i], b = string(b[width:][:size]), b[width:][size:]
		}
		m.write(Pair{pair[0], pair[1]})
	}
	return nil
}
