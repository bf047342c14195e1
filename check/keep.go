package check

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace/picture"
)

// scratch is where the failures of one test binary go: a new directory that only its user can read.
var scratch = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "upon-") })

// kept counts the files of each name, since a test may check several times.
var kept = struct {
	sync.Mutex
	times map[string]int
}{times: map[string]int{}}

var unfit = regexp.MustCompile(`[^\pL\pN_]+`)

// keep writes the page and the scenario of a failed test, and says where they are. It cannot change the verdict.
func keep(t *testing.T, p *picture.Run) string {
	t.Helper()
	if p == nil {
		return ""
	}
	p.Title = text.Safe(t.Name())
	base, err := place(t)
	var page bytes.Buffer
	if err == nil {
		err = errors.Join(p.Page(&page, picture.Drawing{}), os.WriteFile(base+".html", page.Bytes(), 0o666), os.WriteFile(base+".upon", []byte(p.Scenario), 0o666))
	}
	if err != nil {
		return "\nThe picture of this run could not be written: " + text.Safe(err.Error()) + "\n"
	}
	return fmt.Sprintf("\nTo step through this run, open the page. Its scenario is beside it.\n\n    %s.html\n    %[1]s.upon\n", text.Safe(base))
}

// place gives the path of a test's files, but for the extension. "go test -artifacts" has its own directory.
func place(t *testing.T) (base string, err error) {
	t.Helper()
	var dir string
	if artifacts := flag.Lookup("test.artifacts"); artifacts != nil && artifacts.Value.String() == "true" {
		dir = t.ArtifactDir()
	} else if dir, err = scratch(); err != nil {
		return "", err
	}
	const longest = 48 // letters, of up to four bytes
	name := []rune(unfit.ReplaceAllString(t.Name(), "-"))
	base = filepath.Join(dir, string(name[max(0, len(name)-longest):]))
	kept.Lock()
	defer kept.Unlock()
	key := text.Fold(base)
	if kept.times[key]++; kept.times[key] > 1 {
		base += fmt.Sprint(".", kept.times[key])
	}
	return base, nil
}
