package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

//go:embed promela
var models embed.FS

var (
	spinStates = regexp.MustCompile(`(\S+) states, stored`)
	canFail    = map[string]bool{} // by model
)

// spin has first seen the model fail with a fault in it, which is not timed.
func (e exploration) spin(t *testing.T) usage {
	if !canFail[e.model] {
		if out, _ := runSpin(t, e.model, e.faulty+" FAULT", "-O0", 16); !strings.Contains(out, "assertion violated") {
			t.Fatalf("the model %s passes with a fault in it:\n%s", e.model, out)
		}
		canFail[e.model] = true
	}
	out, u := runSpin(t, e.model, e.defines, "-O2", e.slots)
	stored := spinStates.FindStringSubmatch(out)
	if stored == nil || !strings.Contains(out, "errors: 0") || strings.Contains(out, "too small") || strings.Contains(out, "not completed") {
		t.Fatalf("Spin did not verify %s:\n%s", e.model, out)
	}
	var err error
	if u.states, err = strconv.ParseFloat(stored[1], 64); err != nil {
		t.Fatal(err)
	}
	return u
}

// runSpin makes a verifier for safety alone, with no check that a finished model can spare, and runs it.
func runSpin(t *testing.T, model, defines, optimise string, slots int) (string, usage) {
	dir := t.TempDir()
	files, err := fs.Sub(models, "promela")
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	in := func(name string, args ...string) (string, usage) {
		cmd := exec.Command(name, args...)
		cmd.Dir = dir
		return timed(t, cmd)
	}
	var args []string
	for define := range strings.FieldsSeq(defines) {
		args = append(args, "-D"+define)
	}
	_, generation := in("spin", append(args, "-a", model+".pml")...)
	_, compilation := in("gcc", optimise, "-w", "-DSAFETY", "-DNOFAIR", "-DNOBOUNDCHECK", "-DNOREDUCE", "-o", "pan", "pan.c")
	out, u := in(filepath.Join(dir, "pan"), fmt.Sprint("-w", slots), "-m1000", "-n")
	u.total += generation.total + compilation.total
	return out, u
}
