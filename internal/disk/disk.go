// Package disk is the stable storage of one real process: keys and values in a directory, on bbolt.
//
// bbolt makes each commit atomic, so a write that a crash has torn leaves the one before. It does not check
// what it reads. Each segment of the journal therefore has a checksum, and the file has their sum, which a lost one would
// change. Opening reads all of it, and copies it to a new file, so that no damaged page is ever built on.
package disk

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
)

// Version is that of the format. Version 1 had no file of recent writes.
const Version = 2

// The files of a directory. The last is there once the first has been.
const (
	stateFile  = "state"
	recentFile = "recent"
	lockFile   = "lock"
	usedFile   = "used"
)

var (
	headBucket, headKey = []byte("upon"), []byte("head")
	journalBucket       = []byte("journal")
	castagnoli          = crc32.MakeTable(crc32.Castagnoli)
)

// ErrDamaged is within the error for storage that cannot be trusted.
var ErrDamaged = errors.New("the stable storage is damaged")

type head struct {
	Version int    `json:"version"`
	Owner   string `json:"owner"`
	Count   int    `json:"count"`
	Sum     uint32 `json:"sum"`
	// These are for the recent writes.
	Generation uint64 `json:"generation"`
	Salt       string `json:"salt"`
}

// Disk is an open directory. It serves one goroutine at a time.
type Disk struct {
	// Used says that it had been opened before.
	Used bool

	dir  string
	lock *flock.Flock
	db   *bolt.DB
	head head
	journal
	recent recent
}

// Open locks a directory, making it if need be, and gives all that it holds. The owner is in words, and must be the same every time.
func Open(dir, owner string) (_ *Disk, values map[string][]byte, err error) {
	d := &Disk{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), head: head{Version: Version, Owner: owner, Salt: rand.Text()}}
	d.latest, d.recent.changes = map[string]place{}, map[string][]byte{}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("locking %s: %w", dir, err)
	} else if !locked {
		return nil, nil, fmt.Errorf("%s is in use by another process. Give each process a directory of its own", dir)
	}
	if values, err = d.read(); err == nil {
		err = d.renew(values)
	}
	if err != nil {
		return nil, nil, errors.Join(err, d.Close())
	}
	return d, values, nil
}

func (d *Disk) path(file string) string { return filepath.Join(d.dir, file) }

func (d *Disk) damaged(cause any) error {
	return fmt.Errorf("%s: %w: %v. A process that has lost what it stored must not take part again under its old id", d.path(stateFile), ErrDamaged, cause)
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func sealed(key, value []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(value), checksum(key, value))
}

func unsealed(key, record []byte) (value []byte, sum uint32, ok bool) {
	if len(record) < crc32.Size {
		return nil, 0, false
	}
	value, sum = record[:len(record)-crc32.Size], binary.BigEndian.Uint32(record[len(record)-crc32.Size:])
	return value, sum, sum == checksum(key, value)
}

func (d *Disk) read() (values map[string][]byte, err error) {
	values = map[string][]byte{}
	file, err := os.Open(d.path(stateFile))
	if _, unused := os.Stat(d.path(usedFile)); errors.Is(err, fs.ErrNotExist) && unused == nil {
		return nil, d.damaged("the file is gone")
	} else if errors.Is(err, fs.ErrNotExist) {
		return values, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	d.Used = true
	// bbolt follows what it finds in a mapped file, and so may panic or fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = d.damaged(cause)
		}
	}()
	db, err := bolt.Open(file.Name(), 0, &bolt.Options{ReadOnly: true, OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return file, nil }})
	if err != nil {
		return nil, d.damaged(err)
	}
	defer db.Close() //nolint:errcheck // nothing has been written
	return values, db.View(func(tx *bolt.Tx) error { return d.scan(tx, values) })
}

func (d *Disk) scan(tx *bolt.Tx, values map[string][]byte) error {
	if tx.Bucket(headBucket) == nil || tx.Bucket(journalBucket) == nil {
		return d.damaged("it is not a file of upon")
	}
	var stored head
	switch encoded, _, ok := unsealed(headKey, tx.Bucket(headBucket).Get(headKey)); {
	case !ok || json.Unmarshal(encoded, &stored) != nil:
		return d.damaged("its head fails its checksum")
	case stored.Version > Version:
		return fmt.Errorf("%s has version %d, and this upon reads up to %d. Use a later release", d.path(stateFile), stored.Version, Version)
	case stored.Owner != d.head.Owner:
		return fmt.Errorf("%s belongs to %s, and this is %s. Use another directory", d.dir, stored.Owner, d.head.Owner)
	}
	cursor := tx.Bucket(journalBucket).Cursor()
	var last []byte
	for number, record := cursor.First(); number != nil && stored.Count >= 0; number, record = cursor.Next() {
		segment, sum, ok := unsealed(number, record)
		if !ok || bytes.Compare(number, last) <= 0 || !applyChanges(segment, values) {
			return d.damaged("a segment fails its checksum, or is out of place")
		}
		last, stored.Count, stored.Sum = number, stored.Count-1, stored.Sum-sum
	}
	if stored.Count != 0 || stored.Sum != 0 {
		return d.damaged("some segment is missing")
	} else if stored.Version == 1 {
		return nil
	}
	return d.readRecent(stored, values)
}

// renew puts a new file in the place of the old.
func (d *Disk) renew(values map[string][]byte) (err error) {
	draft := d.path(stateFile + ".new")
	options := &bolt.Options{NoFreelistSync: true, FreelistType: bolt.FreelistMapType}
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if d.db, err = bolt.Open(draft, 0o600, options); err != nil {
		return err
	}
	if err := errors.Join(d.fold(values), d.db.Close(), d.openRecent()); err != nil {
		return err
	}
	if err := os.Rename(draft, d.path(stateFile)); err != nil {
		return err
	}
	if err := errors.Join(syncDir(d.dir), syncDir(filepath.Dir(filepath.Clean(d.dir)))); err != nil {
		return err
	}
	if err := os.WriteFile(d.path(usedFile), nil, 0o600); err != nil {
		return err
	}
	d.db, err = bolt.Open(d.path(stateFile), 0o600, options)
	return err
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // which cannot, and journals a rename
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// Commit makes some changes durable, all or none. A nil value erases its key. After an error the disk is only to be closed.
// It may keep the values, which nobody may change.
func (d *Disk) Commit(changes map[string][]byte) error {
	fits, err := d.note(changes)
	if !fits {
		err = d.fold(d.recent.changes)
		clear(d.recent.changes)
	}
	if err != nil {
		return fmt.Errorf("the stable storage in %s cannot be written: %w", d.dir, err)
	}
	return nil
}

// fold commits to the journal.
func (d *Disk) fold(changes map[string][]byte) error {
	d.head.Generation, d.recent.end = d.head.Generation+1, 0
	return d.db.Update(func(tx *bolt.Tx) error {
		heads, err := tx.CreateBucketIfNotExists(headBucket)
		if err != nil {
			return err
		}
		segments, err := tx.CreateBucketIfNotExists(journalBucket)
		if err != nil {
			return err
		}
		if err := d.write(segments, changes); err != nil {
			return err
		}
		encoded, _ := json.Marshal(d.head) // a head always can be
		return heads.Put(headKey, sealed(headKey, encoded))
	})
}

// Close frees the directory.
func (d *Disk) Close() (err error) {
	if d.db != nil {
		err = d.db.Close()
	}
	if d.recent.file != nil {
		err = errors.Join(err, d.recent.file.Close())
	}
	return errors.Join(err, d.lock.Close())
}
