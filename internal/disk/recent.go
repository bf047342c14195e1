package disk

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
)

// recent has the latest commits, if they were small. A commit of bbolt takes two syncs and several pages, and one here takes one of each.
// The file has its full size from the start, so a write changes nothing that the file system must record. When it
// is full its changes are folded into the journal, which begins a new generation, and that makes all its records void.
//
// A record starts at a page. It is a checksum, its generation, the length of its changes, and those. A torn one ends the
// file. After each that is durable comes an empty one, by which damage to the last can be told from a torn write.
type recent struct {
	file    *os.File
	end     int
	changes map[string][]byte
	record  []byte
}

const recentSize, mostRecent, pageSize, recordHead = 2 << 20, 256 << 10, 4096, 16

// recordSum has a salt, so that no value that a user stores can pass for a record.
func recordSum(h head, at int, record []byte) uint32 {
	return checksum(binary.BigEndian.AppendUint64([]byte(h.Salt), uint64(at)), record[crc32.Size:])
}

func pages(size int) int { return (size + pageSize - 1) / pageSize * pageSize }

// note makes some changes durable, and reports whether they have fitted.
func (d *Disk) note(changes map[string][]byte) (fits bool, err error) {
	r, size := &d.recent, recordHead
	for key, value := range changes {
		size += len(key) + len(value) + 2*binary.MaxVarintLen32
	}
	if maps.Copy(r.changes, changes); size > mostRecent || r.end+pages(size) >= recentSize {
		return false, nil
	}
	if err := errors.Join(d.put(changes), syncData(r.file)); err != nil {
		return true, err
	}
	r.end += pages(len(r.record))
	return true, d.put(nil)
}

func (d *Disk) put(changes map[string][]byte) error {
	r := &d.recent
	r.record = append(r.record[:0], make([]byte, recordHead)...)
	for key, value := range changes {
		r.record = appendChange(r.record, key, value)
	}
	binary.BigEndian.PutUint64(r.record[4:], d.head.Generation)
	binary.BigEndian.PutUint32(r.record[12:], uint32(len(r.record)-recordHead))
	binary.BigEndian.PutUint32(r.record, recordSum(d.head, r.end, r.record))
	_, err := r.file.WriteAt(r.record, int64(r.end))
	return err
}

// readRecent adds to the values of a journal with some head.
func (d *Disk) readRecent(h head, values map[string][]byte) error {
	file, err := os.ReadFile(d.path(recentFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(file) != recentSize {
		return d.damaged("the file of its recent writes is gone, or cut short")
	} else if err != nil {
		return err
	}
	for at, next := 0, 0; at < len(file); at += pageSize {
		generation, size := binary.BigEndian.Uint64(file[at+4:]), uint64(binary.BigEndian.Uint32(file[at+12:]))
		if generation < h.Generation || size > uint64(len(file)-at-recordHead) {
			continue
		}
		record := file[at:][:recordHead+size]
		if binary.BigEndian.Uint32(record) != recordSum(h, at, record) {
			continue
		}
		if at != next || generation != h.Generation || !applyChanges(record[recordHead:], values) {
			return d.damaged("a recent write is missing")
		}
		next += pages(len(record))
	}
	return nil
}

// openRecent makes the file if need be. What it holds stays, until a new journal has taken the place of the old.
func (d *Disk) openRecent() (err error) {
	r := &d.recent
	if r.file, err = os.OpenFile(d.path(recentFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if info, err := r.file.Stat(); err != nil || info.Size() == recentSize {
		return err
	}
	zeros := make([]byte, pageSize) // a larger write may have the kernel cache the file in larger pieces, and write back each whole
	for at := int64(0); at < recentSize && err == nil; at += pageSize {
		_, err = r.file.WriteAt(zeros, at)
	}
	return errors.Join(err, r.file.Truncate(recentSize), r.file.Sync(), syncDir(d.dir))
}
