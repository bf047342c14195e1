package disk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// journal keeps the changes in the order in which they were made. To put each key in its own place in a tree would write
// a page for each change, and more the more keys there are. A node has all its values in memory, and never looks one up.
//
// The changes are in segments, numbered upwards. While there is more out of date than not, each commit frees the oldest
// segments, and carries forward what still counts of them.
type journal struct {
	latest     map[string]place // of each key that has a value
	next       uint64           // the number of the open segment
	open       []byte
	live, size int64 // the bytes of the changes in latest, and of all segments
}

type place struct {
	segment uint64
	size    int64
}

// A segment is closed once it is this long. Below slack, a journal is not worth cleaning.
const segmentSize, slack = 16 << 10, 1 << 20

// A change is the length of its key, the key, 0 for an erasure or else one more than the length of its value, and the value.
func appendChange(b []byte, key string, value []byte) []byte {
	if b = append(binary.AppendUvarint(b, uint64(len(key))), key...); value == nil {
		return append(b, 0)
	}
	return append(binary.AppendUvarint(b, uint64(len(value))+1), value...)
}

// eachChange reports whether the segment is well formed.
func eachChange(segment []byte, visit func(key, value []byte, size int)) bool {
	for len(segment) > 0 {
		length, start := binary.Uvarint(segment)
		if start <= 0 || length > uint64(len(segment)-start) {
			return false
		}
		key, rest := segment[start:][:length], segment[start:][length:]
		if length, start = binary.Uvarint(rest); start <= 0 || length > uint64(len(rest)-start)+1 {
			return false
		}
		var value []byte
		if length > 0 {
			value = rest[start:][:length-1]
		}
		rest = rest[start+len(value):]
		visit(key, value, len(segment)-len(rest))
		segment = rest
	}
	return true
}

func applyChanges(segment []byte, values map[string][]byte) bool {
	return eachChange(segment, func(key, value []byte, _ int) {
		if value == nil {
			delete(values, string(key))
		} else {
			values[string(key)] = bytes.Clone(value)
		}
	})
}

// write adds some changes, and then cleans about four times as much if that is due.
func (d *Disk) write(segments *bolt.Bucket, changes map[string][]byte) error {
	segments.FillPercent = 1 // it grows only at its end
	before := d.size
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if err := d.add(segments, key, changes[key]); err != nil {
			return err
		}
	}
	if err := d.seal(segments); err != nil { // so that no segment has a key twice, which free counts on
		return err
	}
	for due, end := 4*(d.size-before), d.next; due > 0 && d.size > 2*d.live+slack; {
		number, record := segments.Cursor().First()
		if binary.BigEndian.Uint64(number) >= end {
			break
		}
		due -= int64(len(record))
		if err := d.free(segments, bytes.Clone(number), record); err != nil {
			return err
		}
	}
	return d.seal(segments)
}

func (d *Disk) add(segments *bolt.Bucket, key string, value []byte) error {
	before := len(d.open)
	d.open = appendChange(d.open, key, value)
	size := int64(len(d.open) - before)
	if d.size, d.live = d.size+size, d.live-d.latest[key].size; value == nil {
		delete(d.latest, key)
	} else {
		d.latest[key], d.live = place{d.next, size}, d.live+size
	}
	if len(d.open) < segmentSize {
		return nil
	}
	return d.seal(segments)
}

func (d *Disk) seal(segments *bolt.Bucket) error {
	if len(d.open) == 0 {
		return nil
	}
	number := binary.BigEndian.AppendUint64(nil, d.next)
	record := sealed(number, d.open)
	d.head.Count, d.head.Sum = d.head.Count+1, d.head.Sum+checksum(number, d.open)
	d.next, d.open = d.next+1, d.open[:0]
	return segments.Put(number, record)
}

// free takes out the oldest segment. Its erasures can go, since nothing older is left for them to erase.
func (d *Disk) free(segments *bolt.Bucket, number, record []byte) (err error) {
	segment, sum, ok := unsealed(number, record)
	if !ok || !eachChange(segment, func(key, value []byte, _ int) {
		if at, has := d.latest[string(key)]; has && at.segment == binary.BigEndian.Uint64(number) && err == nil {
			err = d.add(segments, string(key), value)
		}
	}) {
		return d.damaged("a segment fails its checksum")
	}
	d.head.Count, d.head.Sum, d.size = d.head.Count-1, d.head.Sum-sum, d.size-int64(len(segment))
	return cmp.Or(err, segments.Delete(number))
}
