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

type values = map[string][]byte

// history makes some commits, and gives the file and its values before the last one and after it.
func history(t testing.TB) (files [2][]byte, held [2]values) {
	dir, r, now := t.TempDir(), rand.New(rand.NewPCG(1, 1)), values{}
	d, _, err := disk.Open(dir, "P1")
	require.NoError(t, err)
	for range 6 {
		changes := values{}
		for range 20 {
			changes[fmt.Sprint("key", r.IntN(60))] = bytes.Repeat([]byte{byte(r.Uint())}, 1+r.IntN(300))
		}
		maps.Copy(now, changes)
		erased := fmt.Sprint("key", r.IntN(60))
		changes[erased] = nil
		delete(now, erased)
		require.NoError(t, d.Fold(changes))
		file, err := os.ReadFile(filepath.Join(dir, "state"))
		require.NoError(t, err)
		files, held = [2][]byte{files[1], bytes.TrimRight(file, "\x00")}, [2]values{held[1], maps.Clone(now)}
	}
	require.NoError(t, d.Close())
	size := (len(files[1])/os.Getpagesize() + 2) * os.Getpagesize()
	for i, file := range files {
		files[i] = append(file, make([]byte, size-len(file))...)
	}
	return files, held
}

func reopen(t testing.TB, dir string, file []byte) (values, error) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, "state"), file, 0o600))
	if _, err := os.Stat(filepath.Join(dir, "recent")); err != nil {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "recent"), make([]byte, disk.RecentSize), 0o600))
	}
	d, found, err := disk.Open(dir, "P1")
	if err == nil {
		require.NoError(t, d.Close())
	}
	return found, err
}

// A commit writes its pages, syncs, and then writes one of the two pages at the head of the file.
func TestATornLastWriteLeavesTheOneBefore(t *testing.T) {
	const sector = 512
	files, held := history(t)
	r, head, dir := rand.New(rand.NewPCG(2, 2)), 2*os.Getpagesize(), t.TempDir()
	for range 20 {
		torn := bytes.Clone(files[0])
		for at := head; at < len(torn); at += sector {
			if r.IntN(2) == 0 {
				copy(torn[at:at+sector], files[1][at:])
			}
		}
		found, err := reopen(t, dir, torn)
		require.NoError(t, err)
		require.Equal(t, held[0], found)
	}
	for written := 0; written <= 80; written += 8 {
		torn := bytes.Clone(files[1])
		for at := 0; at < head; at += head / 2 {
			copy(torn[at+written:at+head/2], files[0][at+written:])
		}
		found, err := reopen(t, dir, torn)
		require.NoError(t, err)
		require.Equal(t, held[written/80], found, written)
	}
}

func TestOtherDamageIsNeverReadAsData(t *testing.T) {
	files, held := history(t)
	r, page, dir, refused := rand.New(rand.NewPCG(3, 3)), os.Getpagesize(), t.TempDir(), 0
	for i := range 150 {
		damaged, at := bytes.Clone(files[1]), 2*page+r.IntN(len(files[1])-2*page)
		switch start := at / page * page; i % 5 {
		case 0:
			damaged = damaged[:at]
		case 1:
			clear(damaged[start : start+page])
		case 2: // a write that the disk has dropped
			copy(damaged[start:start+page], files[0][start:])
		case 3: // where a page says what it holds
			damaged[start+r.IntN(64)] ^= 1 << r.IntN(8)
		default:
			damaged[at] ^= 1 << r.IntN(8)
		}
		if found, err := reopen(t, dir, damaged); err == nil {
			require.Equal(t, held[1], found, "damage %d", i)
		} else {
			require.ErrorIs(t, err, disk.ErrDamaged)
			refused++
		}
	}
	assert.Greater(t, refused, 30)
}

func TestAJournalStaysShortAndLosesNothingInCleaning(t *testing.T) {
	dir, r, want := t.TempDir(), rand.New(rand.NewPCG(4, 4)), values{"": {}}
	d, _, err := disk.Open(dir, "P1")
	require.NoError(t, err)
	require.NoError(t, d.Commit(want))
	for i := range 150 { // 45 MB in all
		changes := values{fmt.Sprint("once", i): {byte(i)}}
		for range 60 {
			changes[fmt.Sprint("key", r.IntN(200))] = bytes.Repeat([]byte{byte(r.Uint())}, r.IntN(10_000))
		}
		changes[fmt.Sprint("once", r.IntN(i+1))], changes[fmt.Sprint("key", r.IntN(200))] = nil, nil
		maps.Copy(want, changes)
		require.NoError(t, d.Commit(changes))
	}
	require.NoError(t, d.Close())
	file, err := os.ReadFile(filepath.Join(dir, "state"))
	require.NoError(t, err)
	assert.LessOrEqual(t, len(file), 8<<20)
	found, err := reopen(t, dir, file)
	require.NoError(t, err)
	maps.DeleteFunc(want, func(_ string, value []byte) bool { return value == nil })
	assert.True(t, maps.EqualFunc(want, found, bytes.Equal))
}

func TestAFileThatIsEmptyOrGoneIsNoFreshStart(t *testing.T) {
	dir := t.TempDir()
	d, _, err := disk.Open(dir, "P1")
	require.NoError(t, err)
	assert.False(t, d.Used)
	require.NoError(t, d.Close())
	_, err = reopen(t, dir, nil)
	assert.ErrorIs(t, err, disk.ErrDamaged)
	require.NoError(t, os.Remove(filepath.Join(dir, "state")))
	_, _, err = disk.Open(dir, "P1")
	assert.ErrorContains(t, err, "the file is gone")
}

// FuzzDamage overwrites a stretch of a file. Within its head that cannot be told from a torn write.
func FuzzDamage(f *testing.F) {
	files, held := history(f)
	f.Add(uint(3*os.Getpagesize()), []byte{1, 2, 3})
	f.Fuzz(func(t *testing.T, at uint, stretch []byte) {
		damaged := bytes.Clone(files[1])
		at %= uint(len(damaged))
		copy(damaged[at:], stretch)
		found, err := reopen(t, t.TempDir(), damaged)
		if err == nil && (at >= uint(2*os.Getpagesize()) || !assert.ObjectsAreEqual(held[0], found)) {
			require.Equal(t, held[1], found)
		}
	})
}
