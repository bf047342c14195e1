// Package check is the correction key. It runs a stack of modules against a
// specification, and explains a failure with a short run:
//
//	func TestMine(t *testing.T) {
//		check.Random(t, broadcasttest.Reliable, sim.FailStop,
//			func(p *upon.Process, net upon.Network) broadcast.Broadcaster {
//				return mine.New(p, broadcast.NewBestEffort(p, net), oracle.Perfect(p))
//			})
//	}
//
// A random check can miss a fault. A counterexample is a run that the model allows,
// and that did happen; where it shows that something never happens although timers
// go on, "never" is as long as [sim.Patience] says. A run that meets its budget is
// inconclusive, and that is never a pass. Seeds and budgets are counts, so the same
// code gets the same verdict on every machine.
package check

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/upon/upon"
	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/source"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// The verdicts.
const (
	Holds        = spec.Holds
	Violated     = spec.Violated
	Inconclusive = spec.Inconclusive
)

// Random runs the stack that build gives each process under thousands of random
// schedules of the model. Each property is a subtest, named by its code, which fails
// unless the property held in all of them. A breach of the contract fails t itself.
//
// A failure also writes a page that steps through its run, and the scenario. They go in a new
// temporary directory, or with "go test -artifacts" in the test's own, and the report says where.
func Random[M any](t *testing.T, s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M, options ...Option) {
	t.Helper()
	report, err := RandomReport(s, model, build, options...)
	tell(t, report, err)
}

// tell gives each property a subtest, which fails unless it holds.
func tell(t *testing.T, report *Report, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	pkg := testedPackage()
	fail := func(t *testing.T, c *Counterexample) {
		t.Helper()
		t.Error("\n" + report.explain(c, goTest(t.Name(), pkg, report)) + keep(t, report.Picture(c, Window)))
	}
	if report.Breach != nil {
		fail(t, report.Breach)
	}
	if report.Unsettled != nil && report.Verdict == Inconclusive {
		fail(t, report.Unsettled)
	}
	for _, result := range report.Results {
		t.Run(result.Property.Code, func(t *testing.T) {
			t.Helper()
			switch result.Verdict {
			case Violated:
				fail(t, result.Counterexample)
			case Inconclusive:
				t.Errorf("%v is inconclusive: %s.", result.Property, report.whyInconclusive())
			}
		})
	}
	t.Log("\n" + report.summary())
}

// RandomReport is [Random] without a test. Its error is for a specification, a
// model or an option that makes no sense, and never for a fault of the stack.
func RandomReport[M any](s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M, options ...Option) (*Report, error) {
	stack, err := scenario.Bind(s, model, build)
	if err != nil {
		return nil, err
	}
	return Sample(stack, options...)
}

// Scenario plays a .upon file against the stack that build gives each process, and
// fails unless every expectation in it holds. The file's "algorithm" line is
// ignored; its lines about the model change the one given.
func Scenario[M any](t *testing.T, file string, s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M) {
	t.Helper()
	switch run, err := ScenarioReport(file, s, model, build); {
	case err != nil && run != nil:
		t.Errorf("\n%v\n%v\n%s", run, err, keep(t, run.Picture(Window)))
	case err != nil:
		t.Error(err)
	case run.Verdict != Holds:
		t.Error("\n" + run.String() + keep(t, run.Picture(Window)))
	case len(run.Checks) == 0:
		t.Errorf(`%s expects nothing, so it checks nothing. Add a line such as "expect holds %s".`, file, s.Properties[0].Name)
	default:
		t.Log("\n" + run.String())
	}
}

// ScenarioReport is [Scenario] without a test. Its error is for a file that cannot
// be read or played.
func ScenarioReport[M any](file string, s spec.Spec[M], model sim.Model, build func(*upon.Process, upon.Network) M) (*Run, error) {
	stack, err := scenario.Bind(s, model, build)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	script, err := scenario.Parse(file, f, func(string) (*scenario.Stack, error) { return stack, nil })
	if err != nil {
		return nil, err
	}
	return Play(script)
}

// testedPackage gives the import path of the test that is calling, if it can tell.
func testedPackage() string {
	for _, frame := range slices.Backward(source.Stack()) {
		if pkg := frame.Package(); strings.HasSuffix(frame.File, "_test.go") && !strings.HasPrefix(pkg, "command-line-") {
			return strings.TrimSuffix(pkg, "_test")
		}
	}
	return ""
}

// goTest gives the command that runs one test again, for the platform's usual shell.
func goTest(name, pkg string, report *Report) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(part), "'", `\x27`) + "$"
	}
	seed := fmt.Sprintf("UPON_SEED=%d ", report.Seed)
	if runtime.GOOS == "windows" {
		seed = fmt.Sprintf("$env:UPON_SEED=%d; ", report.Seed)
	}
	return strings.TrimSpace(fmt.Sprintf("%sgo test -run '%s' %s", seed, strings.Join(parts, "/"), pkg))
}
