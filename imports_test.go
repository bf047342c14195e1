package upon_test

import (
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/upon/upon"

// algorithms are the packages that must run under any runtime, each of which may
// import only those before it.
var algorithms = []string{".", "clock", "link", "fd", "round", "broadcast", "consensus", "consensus/paxos", "consensus/synchronous", "consensus/commit", "consensus/smr", "consensus/smr/kv", "consensus/multipaxos", "consensus/raft", "order", "election", "mutex", "snapshot", "register", "dynamo"}

// runtimes are the other packages, with what each may import of the module besides
// the root and its helpers.
var runtimes = map[string][]string{
	"trace":                 {"clock"},
	"trace/picture":         {"trace", "clock", "check/spec"},
	"check/spec":            {"trace", "clock"},
	"check/linear":          {"check/spec"},
	"sim":                   {"trace", "internal/fingerprint", "internal/forge"},
	"sim/oracle":            {"sim", "trace", "fd", "round"},
	"sim/scenario":          {"sim", "trace", "check/spec", "internal/forge"},
	"live":                  {"link", "fd", "internal/wire", "internal/disk"},
	"live/livetest":         {"live"},
	"consensus/smr/smrlive": {"live", "consensus/smr"},
	"check":                 {"sim/scenario", "sim", "trace", "trace/picture", "check/spec", "internal/explore"},
	"cmd/upon":              {"internal/catalog", "internal/chain", "check", "check/spec", "sim/scenario", "sim", "trace", "trace/picture", "examples/exercises", "live", "internal/cluster"},
}

// helpers are open to all. The first two serve the root, so they keep its rules.
var helpers = []string{"internal/source", "internal/value", "internal/text"}

func TestImports(t *testing.T) {
	seen := 0
	require.NoError(t, filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir == "bench" || dir == "browser" || entry.Name() == "testdata" || dir != "." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if pkg, err := build.ImportDir(dir, 0); err == nil {
			seen++
			for _, imported := range pkg.Imports {
				assert.True(t, mayImport(filepath.ToSlash(dir), imported), "%s imports %s", dir, imported)
			}
		}
		return nil
	}))
	assert.Greater(t, seen, len(algorithms)+len(runtimes))
}

func TestTheImportRulesCanFail(t *testing.T) {
	for pkg, imported := range map[string]string{
		"broadcast": module + "/sim", "fd": module + "/broadcast", ".": "testing", "internal/value": "github.com/spf13/cobra",
		"sim": module + "/check", "broadcast/broadcasttest": module + "/sim", "unheard-of": module,
	} {
		assert.False(t, mayImport(pkg, imported), "%s may import %s", pkg, imported)
	}
}

func mayImport(pkg, imported string) bool {
	inner, ours := strings.CutPrefix(imported, module)
	inner = path.Clean("./" + inner)
	layer := slices.Index(algorithms, pkg)
	switch {
	case layer >= 0 || slices.Contains(helpers[:2], pkg):
		if ours {
			return slices.Contains(algorithms[:max(layer, 0)], inner) || slices.Contains(helpers[:2], inner)
		}
		first, _, _ := strings.Cut(imported, "/")
		return first != "testing" && !strings.Contains(first, ".") || strings.HasPrefix(imported, "golang.org/x/exp/")
	case !ours || strings.HasPrefix(pkg, "internal/") || strings.HasPrefix(pkg, "examples/"):
		return true
	case strings.HasSuffix(pkg, "test") && runtimes[pkg] == nil:
		return strings.HasSuffix(inner, "test") || slices.Contains(slices.Concat(helpers, algorithms, []string{"check/spec", "check/linear"}), inner)
	default:
		allowed, known := runtimes[pkg]
		return known && (inner == "." || slices.Contains(slices.Concat(helpers, allowed), inner))
	}
}
