// Package planted is a table of small faults, each an edit to a reference algorithm.
// They are applied from outside, with the go command's -overlay, so that the
// algorithms hold no switch for them.
package planted

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/check"
	"github.com/upon/upon/check/spec"
)

// Fault is one planted fault.
type Fault struct {
	Algorithm string // its name in the catalogue, with any settings, and set-up lines after "; "; or that of a right solution
	Name      string
	File      string   // from the root of the module
	Edits     []string // in pairs: a text that occurs once in the file, and what replaces it
	Breaks    []string // the codes of the properties that may catch it, or kinds of breach with hyphens for spaces
	Scenarios []string // files that hold with the fault in, from the root of the module
	Asks      string   // a property to judge in the place of those promised
	Rare      bool     // a default check is known to miss it often
	Search    Search
}

// Search says what an exhaustive search needs to find a fault. The zero Search is the default one.
type Search struct {
	// Beyond, if not empty, is why the fault fits no bounds that a search could cover.
	Beyond string

	Processes, Depth, Sends int
	Only                    check.Faults // the kinds of fault to have
	Roles                   string       // as the command takes them; acceptors are interchangeable
	Requests                []spec.Call
}

func (f Fault) within(s Search) Fault {
	f.Search = s
	return f
}

func (f Fault) beyond(why string) Fault { return f.within(Search{Beyond: why}) }

func (f Fault) unpromised() Fault {
	f.Asks = f.Breaks[0]
	return f
}

func (f Fault) rare() Fault {
	f.Rare = true
	return f
}

// slowLinks is for a timeout that is too short, which shows only if messages are never prompt.
const slowLinks = "links that stay slow"

func broadcast(at upon.ID, payload string) spec.Call {
	return spec.Call{At: at, Verb: "broadcasts", Args: []string{payload}}
}

func burst(messages int) (calls []spec.Call) {
	for i := range messages {
		calls = append(calls, broadcast(0, fmt.Sprint("m", i+1)))
	}
	return calls
}

// ID is "lazy-rb/never-relays".
func (f Fault) ID() string { return f.Algorithm + "/" + f.Name }

// All gives the table.
func All() []Fault {
	return slices.Concat(links(), detectors(), broadcasts(), atScale(), orders(), withDetectors(), withCoins(), paxos(), inOtherStyles(), equivalence(),
		runners(), inRounds(), withLiars(), commits(), elections(), locks(), snapshots(), registers(), stores(), logs())
}

// shownBy adds the exercises that are about this fault.
func (f Fault) shownBy(names ...string) Fault {
	for _, name := range names {
		f.Scenarios = append(f.Scenarios, "examples/exercises/faulty/"+name+".upon")
	}
	return f
}

// Apply gives the source of the file with the fault in it.
func (f Fault) Apply(root string) (string, error) {
	raw, err := os.ReadFile(filepath.Join(root, f.File))
	if err != nil {
		return "", err
	}
	source := string(raw)
	for i := 0; i < len(f.Edits); i += 2 {
		if count := strings.Count(source, f.Edits[i]); count != 1 {
			return "", fmt.Errorf("%s: %q occurs %d times in %s, and must occur once", f.ID(), f.Edits[i], count, f.File)
		}
		source = strings.Replace(source, f.Edits[i], f.Edits[i+1], 1)
	}
	return source, nil
}

// Build compiles a command of the module into a directory, with the fault in it.
func (f Fault) Build(root, command, dir string) (binary string, err error) {
	source, err := f.Apply(root)
	if err != nil {
		return "", err
	}
	faulty, overlay, binary := filepath.Join(dir, "faulty.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "faulty.exe")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(root, f.File): faulty}})
	if err = errors.Join(err, os.WriteFile(faulty, []byte(source), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return "", err
	}
	build := exec.Command("go", "-C", root, "build", "-overlay", overlay, "-ldflags=-s -w", "-o", binary, command)
	build.Env = append(os.Environ(), "GOGC=400") // most of a short probe's time is the compiler's
	if said, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, said)
	}
	return binary, nil
}

// in makes faults of one algorithm.
func in(algorithm, file string) func(name, breaks string, edits ...string) Fault {
	return func(name, breaks string, edits ...string) Fault {
		return Fault{Algorithm: algorithm, Name: name, File: file, Edits: edits, Breaks: strings.Fields(breaks)}
	}
}
