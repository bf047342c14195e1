package disk_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upon/upon/internal/disk"
)

func read(t *testing.T, dir, file string) []byte {
	b, err := os.ReadFile(filepath.Join(dir, file))
	require.NoError(t, err)
	return b
}

// smallCommits goes on until the file of recent writes has been used twice over. It gives the journal, and that file and the
// values before the last commit and after it.
func smallCommits(t *testing.T) (journal []byte, files [2][]byte, held [2]values) {
	dir, r, now := t.TempDir(), rand.New(rand.NewPCG(5, 5)), values{}
	d, _, err := disk.Open(dir, "P1")
	require.NoError(t, err)
	for i := range 420 {
		changes := values{fmt.Sprint("key", r.IntN(30)): bytes.Repeat([]byte{byte(1 + i%251)}, 5000+r.IntN(2000)), fmt.Sprint("gone", r.IntN(9)): {1}}
		maps.Copy(now, changes)
		erased := fmt.Sprint("gone", r.IntN(9))
		changes[erased] = nil
		delete(now, erased)
		if require.NoError(t, d.Commit(changes)); i >= 418 {
			files, held = [2][]byte{files[1], read(t, dir, "recent")}, [2]values{held[1], maps.Clone(now)}
		}
	}
	require.NoError(t, d.Close())
	return read(t, dir, "state"), files, held
}

func TestRecentWritesMayBeTornButNotDamaged(t *testing.T) {
	const sector, page = 512, 4096
	journal, files, held := smallCommits(t)
	r, dir, start := rand.New(rand.NewPCG(6, 6)), t.TempDir(), 0
	open := func(recent []byte) (values, error) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "recent"), recent, 0o600))
		return reopen(t, dir, journal)
	}
	for bytes.Equal(files[0][start:start+page], files[1][start:start+page]) {
		start += page
	}
	found, err := open(files[1])
	require.NoError(t, err)
	require.Equal(t, held[1], found)
	for range 10 {
		torn, missed := bytes.Clone(files[0]), start+r.IntN(9)*sector
		for at := start; at < start+2*page; at += sector {
			if at != missed && r.IntN(4) > 0 {
				copy(torn[at:at+sector], files[1][at:])
			}
		}
		found, err := open(torn)
		require.NoError(t, err)
		require.Equal(t, held[0], found)
	}
	for _, at := range []int{0, 7, 13, 4000, start - 2*page, start, start + 13, start + 4999} {
		damaged := bytes.Clone(files[1])
		damaged[at] ^= 1
		_, err := open(damaged)
		assert.ErrorIs(t, err, disk.ErrDamaged, "at %d", at)
	}
	_, err = open(files[1][:start])
	assert.ErrorIs(t, err, disk.ErrDamaged)
}
