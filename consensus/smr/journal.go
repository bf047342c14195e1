package smr

import (
	"iter"
	"slices"
	"strconv"

	"github.com/upon/upon"
)

// Journal is a protocol's records by index, in memory and on stable storage. It has those after [Journal.Base],
// and of that one the term. An index that has not been put has the zero Record.
type Journal struct {
	stable  *upon.StableMap[Record]
	durable bool
	config  Config
	base    int
	records []Record // from the base on
}

// NewJournal declares one, which is empty until [Journal.Load].
func NewJournal(m *upon.Module, c Config) *Journal {
	return &Journal{stable: upon.NewStableMap[Record](m, "log"), durable: !m.Process().Diskless(), config: c.filled(m.Process()), records: make([]Record, 1, 8)}
}

// Load brings back what follows a mark, and frees the rest.
func (j *Journal) Load(from Mark) {
	j.base, j.records = from.Index, append(j.records[:0], Record{Term: from.Term})
	for _, key := range j.stable.Keys() {
		if i, _ := strconv.Atoi(key); i > j.base { // Put has named it
			*j.place(i), _ = j.stable.Load(key)
		} else {
			j.stable.Delete(key)
		}
	}
}

// Base is the index before the first record.
func (j *Journal) Base() int { return j.base }

// Last is the index of the last record, or the base.
func (j *Journal) Last() int { return j.base + len(j.records) - 1 }

// At gives the record at an index from the base up.
func (j *Journal) At(i int) Record {
	if i > j.Last() {
		return Record{}
	}
	return j.records[i-j.base]
}

// All iterates over the records in order.
func (j *Journal) All() iter.Seq2[int, Record] {
	return func(yield func(int, Record) bool) {
		for i := j.base + 1; i <= j.Last() && yield(i, j.At(i)); {
			i++
		}
	}
}

// Some gives the records from one index to another, or as many of them as make a batch.
func (j *Journal) Some(first, last int) []Record {
	end := first
	for bytes := 0; end <= last && bytes < batchBytes && end-first < j.config.Batch; end++ {
		bytes += weigh(j.At(end).Entry)
	}
	return j.Copy(first, end-1)
}

// Copy gives the records from one index to another.
func (j *Journal) Copy(first, last int) []Record {
	if last < first {
		return nil
	}
	return slices.Clone(j.records[first-j.base : last+1-j.base])
}

// Put stores a record at an index above the base.
func (j *Journal) Put(i int, r Record) {
	if *j.place(i) = r; j.durable {
		j.stable.Store(strconv.Itoa(i), r)
	}
}

func (j *Journal) place(i int) *Record {
	for j.Last() < i {
		j.records = append(j.records, Record{})
	}
	return &j.records[i-j.base]
}

// Cut deletes the records after an index.
func (j *Journal) Cut(last int) {
	j.erase(last+1, j.Last())
	j.records = slices.Delete(j.records, min(last, j.Last())+1-j.base, len(j.records))
}

// Trim frees the committed records up to an index, but for [Config.Trail].
func (j *Journal) Trim(last int) {
	for bytes := 0; last > j.base && bytes < j.config.Trail; last-- {
		bytes += weigh(j.At(last).Entry)
	}
	j.Rebase(Mark{Index: last, Term: j.At(last).Term})
}

// Rebase frees all the records up to a mark, which may be beyond the last.
func (j *Journal) Rebase(to Mark) {
	gone := min(to.Index, j.Last())
	j.erase(j.base+1, gone)
	j.base, j.records = to.Index, slices.Delete(j.records, 0, gone-j.base)
	j.records[0] = Record{Term: to.Term}
}

func (j *Journal) erase(first, last int) {
	for i := first; i <= last && j.durable; i++ {
		j.stable.Delete(strconv.Itoa(i))
	}
}

// weigh gives about the bytes that an entry takes.
func weigh(e Entry) int {
	const framing = 128
	b, _ := e.(batch)
	return framing + b.Bytes
}
