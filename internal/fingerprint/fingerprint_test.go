package fingerprint_test

import (
	"flag"
	"image"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/upon/upon/internal/fingerprint"
)

type node struct {
	n          int
	text       string
	left, next *node
	list, tail []int
	table      map[string]*node
	boxed      any
	do         func()
}

func (n *node) bump() { n.n++ }

//go:noinline
func adder(n *node, by int) func() { return func() { n.n += by } }

var sentinels [2]node

func counter(count int) func() { return func() { count++ } }

func tally() func() {
	table := map[int]string{}
	return func() { table[len(table)] = "x" }
}

//go:noinline
func grower[T any](v T) func() {
	var all []T
	return func() { all = append(all, v) }
}

func TestValuesAreAlikeOnlyIfTheyAreTheSame(t *testing.T) {
	builders := map[string]func(*node){
		"empty":          func(*node) {},
		"number":         func(n *node) { n.n = 1 },
		"text":           func(n *node) { n.text = string([]byte{'a'}) },
		"cycle":          func(n *node) { n.next = n },
		"two alike":      func(n *node) { n.left, n.next = &node{}, &node{} },
		"one twice":      func(n *node) { n.left = &node{}; n.next = n.left },
		"two slices":     func(n *node) { n.list, n.tail = []int{1, 2}, []int{2} },
		"shared slices":  func(n *node) { n.list = []int{1, 2}; n.tail = n.list[1:] },
		"empty slice":    func(n *node) { n.list = []int{} },
		"map":            func(n *node) { n.table = map[string]*node{"a": {n: 1}, "b": {n: 2}, "c": nil} },
		"map swapped":    func(n *node) { n.table = map[string]*node{"a": {n: 2}, "b": {n: 1}, "c": nil} },
		"boxed int":      func(n *node) { n.boxed = 1 },
		"boxed int64":    func(n *node) { n.boxed = int64(1) },
		"inner pointer":  func(n *node) { n.boxed = &n.n },
		"other pointer":  func(n *node) { n.boxed = new(int) },
		"method":         func(n *node) { n.next = &node{}; n.do = n.bump },
		"method of next": func(n *node) { n.next = &node{}; n.do = n.next.bump },
		"adds one":       func(n *node) { n.do = adder(n, 1) },
		"adds two":       func(n *node) { n.do = adder(n, 2) },
		"wraps one":      func(n *node) { f := adder(n, 1); n.do = func() { f() } },
		"wraps two":      func(n *node) { f := adder(n, 2); n.do = func() { f() } },
		"variable":       func(n *node) { n.do = counter(1) },
		"variable moved": func(n *node) { n.do = counter(1); n.do() },
		"captured map":   func(n *node) { n.do = tally() },
		"map grown":      func(n *node) { n.do = tally(); n.do() },
		"stray receiver": func(n *node) { n.do = (&node{}).bump },
		"stray bumped":   func(n *node) { n.do = (&node{}).bump; n.do() },
		"generic":        func(n *node) { n.do = grower("a") },
		"generic grown":  func(n *node) { n.do = grower("a"); n.do() },
		"generic at me":  func(n *node) { n.do = grower(n) },
		"a sentinel":     func(n *node) { n.next = &sentinels[0] },
		"its twin":       func(n *node) { n.next = &sentinels[1] },
		"plain function": func(n *node) { n.do = runtime.GC },
		"other function": func(n *node) { n.do = runtime.Gosched },
		"stale tail":     func(n *node) { n.list = []int{1, 2}[:1] },
		"other tail":     func(n *node) { n.list = []int{1, 3}[:1] },
		"long wait":      func(n *node) { n.do = adder(n, int(time.Minute)) },
	}
	var p fingerprint.Printer
	seen := map[fingerprint.Sum]string{}
	for name, build := range builders {
		var sums [2]fingerprint.Sum
		for i := range sums {
			n := &node{}
			build(n)
			seen := p.Value(n)
			sums[i] = seen.Sum
			assert.Empty(t, seen.Hidden, name)
		}
		assert.Equal(t, sums[0], sums[1], name)
		assert.Empty(t, seen[sums[0]], name)
		seen[sums[0]] = name
	}
}

func TestItSaysWhereStateMayHide(t *testing.T) {
	next, stop := iter.Pull(slices.Values([]int{1}))
	defer stop()
	for name, v := range map[string]any{
		"coroutine":        next,
		"channel":          &node{boxed: make(chan int, 1)},
		"pointers as keys": map[*node]bool{{}: true, {}: true},
		"generic pointer":  &node{do: grower(&node{})},
		"made function":    &node{do: reflect.MakeFunc(reflect.TypeFor[func()](), nil).Interface().(func())},
	} {
		var p fingerprint.Printer
		assert.NotEmpty(t, p.Value(v).Hidden, name)
	}
}

func TestItKnowsWhichPackagesRangeOverMaps(t *testing.T) {
	var p fingerprint.Printer
	p.Value(image.Point{})
	p.Value(counter(0))
	assert.False(t, p.MayRange(), "this package does so only in the bodies of its tests")
	p.Value(flag.NewFlagSet("", 0))
	assert.True(t, p.MayRange())
}
