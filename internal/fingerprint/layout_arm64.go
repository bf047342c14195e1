package fingerprint

import (
	"encoding/binary"
	"iter"
)

// loads finds each ADRP that has an ADD after it, to the same register.
func loads(text []byte, start uintptr) iter.Seq[load] {
	const adrp, add, noOp, trueToR2 = 0x90000000, 0x91000000, 0xd503201f, 0xb24003e2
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
			if register <= 1 {
				l.callee, l.argument = callee(text, start, next), int(register)
			}
			if !yield(l) {
				return
			}
		}
	}
}

// calls gives the place and the target of each BL.
func calls(text []byte, start uintptr) iter.Seq2[uintptr, uintptr] {
	return func(yield func(from, to uintptr) bool) {
		for at := int(-start % 4); at+4 <= len(text); at += 4 {
			if to := callee(text, start, at); to != 0 && !yield(start+uintptr(at), to) {
				return
			}
		}
	}
}

// callee gives zero for any instruction but a BL.
func callee(text []byte, start uintptr, at int) uintptr {
	if word := binary.LittleEndian.Uint32(text[at:]); word&0xfc000000 == 0x94000000 {
		return start + uintptr(at+int(int32(word<<6)>>4))
	}
	return 0
}
