package forge

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/value"
)

// Book is what a liar has learnt of an algorithm's messages.
type Book struct {
	n      int
	words  []string
	fields map[uint64][]reflect.Value // what each has been seen to hold, in order
	wordy  bool                       // some message carries a word as it is
}

// NewBook starts one for a system of n, whose requests have such words for their values.
func NewBook(n int, words []string) *Book {
	return &Book{n: n, words: words, fields: map[uint64][]reflect.Value{}}
}

// Read learns from a true message.
func (b *Book) Read(m any) {
	const most = 8 // values of one field
	rewrite(m, func(at place, v reflect.Value) {
		known := b.fields[at.field]
		if b.wordy = b.wordy || isWord(v, b.words); v.Kind() == reflect.Slice || len(known) >= most {
			return
		}
		if known == nil && (v.CanInt() || v.CanUint()) { // a bit may have been 0 all through one run
			known = []reflect.Value{reflect.ValueOf(0).Convert(v.Type()), reflect.ValueOf(1).Convert(v.Type())}
		}
		if more := add(known, v); len(more) > len(b.fields[at.field]) {
			slices.SortFunc(more, value.Compare)
			b.fields[at.field] = more
		}
	})
}

// Face is one way to lie. Two lies with the same face tell the same story.
type Face struct {
	// Value picks what is put in: for two that are next to each other, it differs.
	Value int
	// Salt picks the fields that are changed, besides those that hold a word.
	Salt uint64
	// Noisy draws Value anew for each part. Strange puts in a word that no request has, or a number that no message has.
	Noisy, Strange bool
	// Wild also changes what gives a message its place, such as a round or a process, and the lengths of lists.
	Wild bool
}

// Lie gives a changed copy of a true message.
func (b *Book) Lie(m any, face Face, r *rand.Rand) any {
	return rewrite(m, func(at place, v reflect.Value) {
		k, picked := face.Value, mix(face.Salt+at.field)%2 == 0
		if face.Noisy {
			k = r.IntN(1 << 10)
		}
		switch known := b.fields[at.field]; {
		case isWord(v, b.words) && face.Strange:
			v.SetString(Stranger)
		case isWord(v, b.words):
			v.SetString(b.words[k%len(b.words)])
		case !picked || !face.Wild && (v.Type() == idType || v.Kind() == reflect.Slice || b.wordy && v.Kind() != reflect.Bool):
		case v.Kind() == reflect.Slice:
			reshape(v, r)
		case v.Kind() == reflect.Bool:
			v.SetBool(k%2 == 1)
		case v.Type() == idType:
			v.Set(reflect.ValueOf(upon.ID(k % b.n)))
		case face.Strange && (v.CanInt() || v.CanUint()):
			v.Set(reflect.ValueOf([...]int{-1, 2, b.n, 100, -100}[k%5]).Convert(v.Type()))
		case known != nil:
			v.Set(known[k%len(known)])
		}
	})
}

// reshape takes the last element off a list, or repeats one, or leaves it be.
func reshape(list reflect.Value, r *rand.Rand) {
	switch size := list.Len(); {
	case size == 0 || r.IntN(2) == 0:
	case r.IntN(2) == 0:
		list.Set(list.Slice(0, size-1))
	default:
		list.Set(reflect.Append(list, list.Index(r.IntN(size))))
	}
}
