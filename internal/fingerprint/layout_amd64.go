package fingerprint

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

const lea, call = 0x8d, 0xe8

// loads finds each LEAQ that is relative to the instruction pointer.
func loads(text []byte, start uintptr) iter.Seq[load] {
	const longest = 64
	return func(yield func(load) bool) {
		for at := 1; ; at++ {
			skip := bytes.IndexByte(text[at:], lea)
			if at += skip; skip < 0 || at+longest > len(text) {
				return
			} else if text[at-1]&^4 != 0x48 || text[at+1]&0xc7 != 5 {
				continue
			}
			l, next := load{address: relative(text, start, at+2)}, at+6
			for next < at+longest/2 && filler(text[next:]) > 0 {
				next += filler(text[next:])
			}
			// The first two arguments go in AX and BX.
			if register := text[at+1] >> 3; text[next] == call && text[at-1] == 0x48 && (register == 0 || register == 3) {
				l.callee, l.argument = relative(text, start, next+1), int(register/3)
			}
			if !yield(l) {
				return
			}
		}
	}
}

// The assembler's no-ops, by length. It pads with them so that no call crosses 32 bytes.
var noOps = []string{
	"\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00", "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

// filler gives the length of a no-op, or of setting the third argument to a constant; or else zero.
func filler(code []byte) int {
	const moveToCX = 0xb9
	if code[0] == moveToCX {
		return 5
	} else if code[0] != 0x90 && code[0] != 0x66 && code[0] != 0x0f {
		return 0
	}
	return 1 + slices.IndexFunc(noOps, func(op string) bool { return string(code[:len(op)]) == op })
}

// calls gives the place and the target of each CALL, and of some bytes that only look like one.
func calls(text []byte, start uintptr) iter.Seq2[uintptr, uintptr] {
	return func(yield func(from, to uintptr) bool) {
		for at := range len(text) - 5 {
			if text[at] == call && !yield(start+uintptr(at), relative(text, start, at+1)) {
				return
			}
		}
	}
}

// relative reads an address that is given from the end of its instruction.
func relative(text []byte, start uintptr, at int) uintptr {
	return start + uintptr(at+4+int(int32(binary.LittleEndian.Uint32(text[at:]))))
}
