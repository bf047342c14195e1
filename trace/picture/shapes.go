package picture

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// hues are the classes that colour the families of messages. No picture needs them to be understood.
var hues = [...]string{"h0", "h1", "h2", "h3", "h4", "h5"}

func number(f float64) string { return strconv.FormatFloat(math.Round(f*10)/10, 'f', -1, 64) }

func (p point) String() string { return number(p.x) + " " + number(p.y) }

// path is a shape whose first corner is p, and whose others are relative.
func path(class string, p point, rest string) string {
	return `<path class="` + class + `" d="M` + p.String() + rest + `"/>`
}

// write is the only way in for a run's own words, but for [tooltip].
func write(class string, at point, words string) string {
	return fmt.Sprintf(`<text class="%s" x="%s" y="%s">%s</text>`, class, number(at.x), number(at.y), html.EscapeString(words))
}

func tooltip(words string) string { return "<title>" + html.EscapeString(words) + "</title>" }

func rectangle(class string, b box, radius int) string {
	return fmt.Sprintf(`<rect class="%s" x="%s" y="%s" width="%s" height="%s" rx="%d"/>`, class, number(b.x), number(b.y), number(b.w), number(b.h), radius)
}

func circle(class string, p point, radius float64) string {
	return fmt.Sprintf(`<circle class="%s" cx="%s" cy="%s" r="%s"/>`, class, number(p.x), number(p.y), number(radius))
}

// symbol is a kind of thing in a picture. The legend lists those that are used, in this order.
type symbol uint8

const (
	stepSymbol symbol = iota
	requestSymbol
	indicationSymbol
	decisionSymbol
	timeoutSymbol
	suspicionSymbol
	crashSymbol
	recoverySymbol
	liarSymbol
	messageSymbol
	lostSymbol
	droppedSymbol
	pendingSymbol
	heldSymbol
	sectionSymbol
	partitionSymbol
	waitSymbol
	cutSymbol
	breakSymbol
	violationSymbol
	symbols
)

var meanings = [symbols]string{
	"step", "request", "indication", "decision", "timeout", "failure detector", "crash", "recovery", "liar", "message", "lost",
	"its receiver has stopped", "still in flight", "held back", "", "partition", "waits for the healing", "cut", "more of the same, not drawn", "violation",
}

// glyph draws a symbol at a point. For what has a length, it draws a sample.
func glyph(s symbol, p point) string {
	left, right := point{p.x - 13, p.y}, point{p.x + 13, p.y}
	switch s {
	case stepSymbol:
		return circle("solid", p, 3.2)
	case requestSymbol:
		return rectangle("solid", around(p, 10, 10), 1)
	case indicationSymbol:
		return circle("hollow", p, 6.5) + circle("solid", p, 3.2)
	case decisionSymbol:
		return path("hollow", p, "m0-10l10 10-10 10-10-10z") + path("solid", p, "m0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z")
	case timeoutSymbol:
		return circle("hollow", p, 6) + path("hollow", p, "m0-4v4h3.5")
	case suspicionSymbol:
		return path("hollow", p, "m0-8l7.5 13h-15z")
	case crashSymbol:
		return path("crash", p, "m-8-8l16 16m0-16l-16 16")
	case recoverySymbol:
		return circle("hollow", p, 8) + path("hollow", p, "m0 5v-9m-4 3.5l4-4 4 4")
	case liarSymbol:
		return circle("hollow", p, 8.5) + write("deed middle", point{p.x, p.y + 4.5}, "?")
	case messageSymbol:
		return shaft("arrow", line{a: left, b: right}) + head("tip", line{a: left, b: right})
	case lostSymbol:
		return shaft("arrow", line{a: left, b: right}) + strike(point{right.x - 4, p.y})
	case droppedSymbol:
		return shaft("arrow faint", line{a: left, b: right}) + stop(line{a: left, b: right})
	case pendingSymbol:
		return shaft("arrow dashed", line{a: left, b: right}) + head("hollow thin", line{a: left, b: right})
	case heldSymbol:
		return hold(point{left.x, p.y + 5}, right.x)
	case sectionSymbol:
		return section(left, right.x)
	case partitionSymbol:
		return zigzag(left, right.x)
	case waitSymbol:
		return path("arrow dashed", point{left.x, p.y - 4}, "h18") + path("arrow", point{left.x + 18, p.y - 4}, "l7 11")
	case cutSymbol:
		return path("cut", left, "h26")
	case breakSymbol:
		return rectangle("paper", around(p, 12, 8), 0) + path("hollow", p, "m-9 8l6-16m6 16l6-16")
	default:
		return circle("alarm", p, 12)
	}
}

// bend is how far a message that a process sends itself dips below its line.
const bend = 26

func shaft(class string, l line) string {
	if l.a.y != l.b.y || l.fan == nil {
		return path(class, l.a, "L"+l.b.String())
	}
	reach := min(14, (l.b.x-l.a.x)/3)
	return path(class, l.a, fmt.Sprintf("C%v %v %v", point{l.a.x + reach, l.a.y + bend*0.7}, point{l.b.x - reach, l.a.y + bend*0.7}, l.b))
}

// heading gives a function from a distance back from the end of a line, and one to its side, to a point.
func heading(l line) func(back, side float64) point {
	dx, dy := l.b.x-l.a.x, l.b.y-l.a.y
	if dy == 0 && l.fan != nil {
		dx, dy = min(14, dx/3)+4, -bend*0.6
	}
	length := max(math.Hypot(dx, dy), 1)
	dx, dy = dx/length, dy/length
	return func(back, side float64) point { return point{l.b.x - back*dx - side*dy, l.b.y - back*dy + side*dx} }
}

func head(class string, l line) string { return headShort(class, l, 0) }

// headShort stops short of the end, where a symbol is.
func headShort(class string, l line, gap float64) string {
	at, size := heading(l), 10.0
	if l.a.y == l.b.y {
		size = 7.5
	}
	return path(class, at(gap, 0), fmt.Sprintf("L%v %vz", at(gap+size, size*0.36), at(gap+size, -size*0.36)))
}

func strike(p point) string { return path("strike", p, "m-5-5l10 10m0-10l-10 10") }

func stop(l line) string {
	at := heading(l)
	return path("arrow faint", at(0, 5), "L"+at(0, -5).String())
}

func hold(from point, to float64) string {
	reach := min(14, (to-from.x)/3)
	return path("held", from, fmt.Sprintf("C%v %v %v", point{from.x + reach, from.y - 15}, point{to - reach, from.y - 15}, point{to, from.y}))
}

func section(from point, to float64) string {
	return rectangle("section", box{from.x, from.y - 7, max(to-from.x, 12), 14}, 2)
}

func zigzag(from point, to float64) string {
	const tooth = 12
	teeth := max(1, int((to-from.x)/tooth))
	quarter := (to - from.x) / float64(teeth) / 4
	return path("partition", from, "l"+strings.Repeat(fmt.Sprintf("%.2f-4 %.2f 8 %.2f-4 ", quarter, 2*quarter, quarter), teeth))
}

func (l *label) svg() string {
	var b strings.Builder
	if a := l.anchor; a != nil && a.y > l.y {
		b.WriteString(path("stem "+l.class, point{a.x, l.y + l.h}, "V"+number(a.y-8)))
	} else if a != nil {
		b.WriteString(path("stem "+l.class, point{a.x, l.y}, "V"+number(a.y+8)))
	}
	top := l.y
	if l.class == markClass {
		b.WriteString(rectangle("warning", l.box, 3))
		top += 3
	} else {
		b.WriteString(rectangle("backing", l.box, 3))
	}
	for i, words := range l.lines {
		b.WriteString(write("label middle "+l.class, point{l.x + l.w/2, top + lineHeight*float64(i+1) - 3.5}, words))
	}
	return b.String()
}
