package picture

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/upon/upon/internal/text"
)

type point struct{ x, y float64 }

// box is a rectangle, by its top left corner.
type box struct{ x, y, w, h float64 }

func around(p point, w, h float64) box { return box{p.x - w/2, p.y - h/2, w, h} }

func (b box) right() float64 { return b.x + b.w }

func (b box) overlaps(o box) bool {
	const air = 4
	return b.x < o.right()+air && o.x < b.right()+air && b.y < o.y+o.h && o.y < b.y+b.h
}

// line is a segment that does not run leftwards.
type line struct {
	a, b point
	fan  *label // that of its message, which may lie on it
}

func (l line) at(y float64) point { return point{l.a.x + (l.b.x-l.a.x)*(y-l.a.y)/(l.b.y-l.a.y), y} }

func (l line) crosses(b box) bool {
	left, right := max(l.a.x, b.x), min(l.b.x, b.right())
	if left > right {
		return false
	}
	y0, y1 := l.a.y, l.b.y
	if run := l.b.x - l.a.x; run > 0 {
		slope := (l.b.y - l.a.y) / run
		y0, y1 = l.a.y+slope*(left-l.a.x), l.a.y+slope*(right-l.a.x)
	}
	return min(y0, y1) < b.y+b.h && max(y0, y1) > b.y
}

// board knows where the labels and the lines are, by strips of the picture.
type board struct {
	boxes map[int][]*box
	lines map[int][]line
	// expected are the lines of the steps that are being placed, as far as they can be told.
	expected []line
}

const (
	stripWidth = 128
	// crowded is the number of lines in a strip beyond which no place is better than another.
	crowded = 64
)

func strips(left, right float64) (first, last int) {
	return int(math.Floor(left / stripWidth)), int(math.Floor(right / stripWidth))
}

func (bd *board) free(b box) bool {
	for s, last := strips(b.x-8, b.right()+8); s <= last; s++ {
		if slices.ContainsFunc(bd.boxes[s], func(o *box) bool { return b.overlaps(*o) }) {
			return false
		}
	}
	return true
}

func (bd *board) add(b *box) {
	for s, last := strips(b.x, b.right()); s <= last; s++ {
		bd.boxes[s] = append(bd.boxes[s], b)
	}
}

func (bd *board) remove(b *box) {
	for s, last := strips(b.x, b.right()); s <= last; s++ {
		bd.boxes[s] = slices.DeleteFunc(bd.boxes[s], func(o *box) bool { return o == b })
	}
}

func (bd *board) draw(l line) {
	for s, last := strips(l.a.x, l.b.x); s <= last; s++ {
		if len(bd.lines[s]) < crowded {
			bd.lines[s] = append(bd.lines[s], l)
		}
	}
}

func (bd *board) expect(l line) {
	if len(bd.expected) < crowded {
		bd.expected = append(bd.expected, l)
	}
}

// crossings counts the lines that a label would hide at a place, other than its own.
func (bd *board) crossings(b box, own *label) (count int) {
	first, last := strips(b.x, b.right())
	for s := first; s <= last; s++ {
		for _, l := range bd.lines[s] {
			// A line is counted in the first strip that it shares with the box.
			if begins, _ := strips(l.a.x, l.b.x); max(begins, first) == s && (l.fan == nil || l.fan != own) && l.crosses(b) {
				count++
			}
		}
	}
	return count
}

// The type of a picture.
const (
	fontSize   = 13
	lineHeight = 15
)

// advances are the widths of the printable ASCII characters in Helvetica, and in the
// fonts that are made to stand in for it, in hundredths of the size and rounded up.
var advances = [...]uint8{
	28, 28, 36, 56, 56, 89, 67, 20, 34, 34, 39, 59, 28, 34, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56, 56, 56, 28, 28, 59, 59, 59, 56,
	102, 67, 67, 73, 73, 67, 62, 78, 73, 28, 50, 67, 56, 84, 73, 78, 67, 78, 73, 67, 62, 73, 67, 95, 67, 67, 62, 28, 28, 28, 47, 56,
	34, 56, 56, 50, 56, 56, 28, 56, 56, 23, 23, 50, 23, 84, 56, 56, 56, 56, 34, 50, 28, 56, 50, 73, 50, 50, 50, 34, 26, 34, 59,
}

// measure gives the room that a line of text needs. It is generous with what is not ASCII.
func measure(s string, bold bool) (width float64) {
	for _, r := range s {
		if r >= ' ' && r < utf8.RuneSelf-1 {
			width += float64(advances[r-' '])
		} else {
			width += 75 + 30*float64(text.Width(string(r)))
		}
		if bold {
			width += 6
		}
	}
	return width * fontSize / 100
}
