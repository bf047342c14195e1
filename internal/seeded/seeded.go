// Package seeded makes the tests that use rapid repeat, and keeps the slow ones apart.
package seeded

import (
	"flag"
	"os"
	"strings"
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

// AtLength skips a slow test unless UPON_LONG is set. Its name must end in AtLength, which is how .ci/run finds it.
func AtLength(t *testing.T) {
	t.Helper()
	if !strings.HasSuffix(t.Name(), "AtLength") {
		t.Fatal("the name of this test must end in AtLength")
	} else if os.Getenv("UPON_LONG") == "" {
		t.Skip("it needs UPON_LONG=1")
	}
}
