package fingerprint

import (
	"encoding/binary"
	"iter"
)

// loads finds each ADRP that has an ADD after it, to the same register.
func loads(text []byte, start uintptr) iter.Seq[load] {
	const adrp, add, call, noOp, trueToR2 = 0x90000000, 0x91000000, 0x94000000, 0xd503201f, 0xb24003e2
	return func(yield func(load) bool) {
		word := func(at int) uint32 { return binary.LittleEndian.Uint32(text[at:]) }
		for at := int(-start % 4); at+32 <= len(text); at += 4 {
			first, second := word(at), word(at+4)
			register := first & 31
			if first&0x9f000000 != adrp || second&0xffc003ff != add|register<<5|register {
				continue
			}
			pages := int(int32(first>>5<<13|first>>29&3<<11) >> 11)
			l, next := load{address: (start+uintptr(at))&^0xfff + uintptr(pages<<12) + uintptr(second>>10&0xfff)}, at+8
			for next < at+24 && (word(next) == noOp || word(next) == trueToR2) {
				next += 4
			}
			if word(next)&0xfc000000 == call && register <= 1 {
				l.callee, l.argument = start+uintptr(next+int(int32(word(next)<<6)>>4)), int(register)
			}
			if !yield(l) {
				return
			}
		}
	}
}
