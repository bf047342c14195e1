// Package seeded makes the tests that use rapid repeat.
package seeded

import (
	"flag"
	"os"
	"testing"
)

// Main runs a package's tests with a fixed seed for rapid, which would otherwise
// draw one. The flag -rapid.seed still picks another.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
