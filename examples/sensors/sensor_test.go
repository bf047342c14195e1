package main

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/broadcast"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/order"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/oracle"
)

func Example() {
	main()
	// Output:
	// readings [7 7 5] estimates [7 7 7]
	// readings [11 14.5 5] estimates [14.5 14.5 14.5]
	// readings [11 -2 5] estimates [11 11 11]
}

func reading(c []string) int {
	t, err := strconv.Atoi(c[0])
	if err != nil {
		panic(err)
	}
	return t
}

// tracking is a specification of one's own, with the scenario line "P1 reads 7".
var tracking = spec.Spec[*Sensor[int]]{
	Name: "maximum tracking",
	Requests: []spec.Request[*Sensor[int]]{{
		Form: "reads <temperature>", Do: func(s *Sensor[int], c spec.Call) { s.Read(reading(c.Args)) },
	}},
	Indications: []spec.Indication[*Sensor[int]]{{
		Form: "estimates <temperature>", Past: "estimated",
		Subscribe: func(s *Sensor[int], tell func(upon.ID, any)) { s.OnEstimate(func(t int) { tell(0, t) }) },
	}},
	Workload: func(r *rand.Rand, n int) (calls []spec.Call) {
		for range 1 + r.IntN(8) {
			calls = append(calls, spec.Call{At: upon.ID(r.IntN(n)), Verb: "reads", Args: []string{strconv.Itoa(r.IntN(6) - 2)}})
		}
		return calls
	},
	Properties: []spec.Property{{
		Code: "MAX", Name: "convergence", Liveness: true,
		Statement: "Once readings stop changing, every sensor's estimate is the highest of them.",
		Judge: func(h *spec.History) *spec.Violation {
			readings, estimates := map[upon.ID]int{}, make([]any, h.N())
			for _, e := range h.Events {
				if e.Verb == "reads" {
					readings[e.At] = reading(e.Args)
				} else {
					estimates[e.At] = e.Value
				}
			}
			var highest any
			for _, t := range readings {
				if before, some := highest.(int); !some || t > before {
					highest = t
				}
			}
			if p := slices.IndexFunc(estimates, func(e any) bool { return e != highest }); p >= 0 {
				return h.Violation("The highest reading is %v, but %v ends with %v.", highest, upon.ID(p), estimates[p])
			}
			return nil
		},
	}},
}

func TestSensorsConvergeOverFIFOTotalOrder(t *testing.T) {
	check.Random(t, tracking, model, build[int], check.Processes(1, 4))
}

func unordered(p *upon.Process, net upon.Network) *Sensor[int] {
	return NewSensor[int](p, broadcast.NewBestEffort(p, net))
}

func TestNoWeakerOrderWillDo(t *testing.T) {
	for name, build := range map[string]func(*upon.Process, upon.Network) *Sensor[int]{
		"no order": unordered,
		"total but not FIFO": func(p *upon.Process, net upon.Network) *Sensor[int] {
			return NewSensor[int](p, order.NewSequencer(p, broadcast.NewLazy(p, broadcast.NewBestEffort(p, net), oracle.Perfect(p)), 0))
		},
	} {
		report, err := check.RandomReport(tracking, sim.FailureFree, build)
		require.NoError(t, err)
		assert.Equal(t, check.Violated, report.Verdict, name)
	}
}

// The exercises run over best-effort broadcast, so that each file dictates its own order.
func TestExercises(t *testing.T) {
	files, err := filepath.Glob("testdata/*.upon")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { check.Scenario(t, file, tracking, sim.FailureFree, unordered) })
	}
}

// broadcasts counts those that a wave of readings causes, after the waves before it.
func broadcasts(t *testing.T, waves ...[]int) int {
	t.Helper()
	n, before := len(waves[0]), 0
	estimates := make([]int, n)
	system, err := sim.New(sim.Config{N: n}, func(p *upon.Process, net upon.Network) *Sensor[int] {
		s := unordered(p, net) // oldest first is one FIFO total order
		s.OnEstimate(func(t int) { estimates[p.Self()] = t })
		return s
	})
	require.NoError(t, err)
	for _, wave := range waves {
		before = system.Sent()
		for i, reading := range wave {
			require.NoError(t, system.Do(upon.ID(i), func(s *Sensor[int]) { s.Read(reading) }))
		}
		require.NoError(t, system.Settle())
		require.Equal(t, slices.Repeat([]int{slices.Max(wave)}, n), estimates)
	}
	return (system.Sent() - before) / n
}

func TestTheCostOfStarting(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n, toOthers := range map[int]int{2: 3, 3: 14, 4: 45, 5: 124, 6: 315, 7: 762, 8: 1785} {
		cold, distinct := slices.Repeat([]int{-1}, n), r.Perm(n)
		assert.Equal(t, n, broadcasts(t, distinct))
		// Rising together from the cold is starting with updates alone.
		assert.Equal(t, 1<<n-1, broadcasts(t, cold, distinct))
		assert.Equal(t, toOthers, broadcasts(t, cold, distinct)*(n-1))
	}
	assert.Equal(t, 3, broadcasts(t, []int{0, 0, 0}, []int{9, 9, 9}))
}
