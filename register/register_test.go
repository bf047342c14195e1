package register_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon"
	"github.com/upon/upon/register"
	"github.com/upon/upon/sim"
)

type registers = register.Registers[int]

func start(n int) *sim.System[registers] {
	system, err := sim.New(sim.Config{Model: sim.FailRecovery, N: n}, func(p *upon.Process, net upon.Network) registers {
		return register.NewABD[int](p, net, time.Second)
	})
	must(err)
	return system
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// The value outlives its writer.
func ExampleABD() {
	system := start(3)
	must(system.Do(0, func(r registers) { r.Write("x", 7, func() { fmt.Println("written") }) }))
	must(system.Settle())
	must(system.Crash(0))
	must(system.Do(2, func(r registers) { r.Read("x", func(v int, found bool) { fmt.Println(v, found) }) }))
	must(system.Settle())
	// Output:
	// written
	// 7 true
}

func TestARequestTakesFourMessagesForEachProcess(t *testing.T) {
	for _, n := range []int{1, 3, 10} {
		system := start(n)
		require.NoError(t, system.Do(0, func(r registers) { r.Write("x", 1, nil) }))
		require.NoError(t, system.Settle())
		assert.Equal(t, 4*n, system.Sent())
		require.NoError(t, system.Do(0, func(r registers) { r.Read("x", func(int, bool) {}) }))
		require.NoError(t, system.Settle())
		assert.Equal(t, 8*n, system.Sent())
	}
}
