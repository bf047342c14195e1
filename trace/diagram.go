package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// Drawing says what a diagram shows.
type Drawing struct {
	// Marks are remarks, by the index in Events of the event that each points at.
	Marks map[int]string
	// Layers adds the indications that pass between the modules of a process.
	Layers bool
	// Steps is the most steps drawn, 80 if zero. A longer run loses first the steps
	// that had no effect, and then its middle. Rounds of timers that show nothing are
	// folded in any case, unless it is AllSteps.
	Steps int
}

// AllSteps is the [Drawing.Steps] that leaves nothing out.
const AllSteps = math.MaxInt

// Legend explains the symbols of a diagram.
const Legend = "Time runs down.   o step   --> message   --x lost   * indication   X crash"

const (
	mostLanes = 10
	laneWidth = 4
)

// Diagram draws the run in text, at most 88 columns wide: a vertical line for each
// process, and beside them each event in words. Of more than ten processes, only
// the first ten to appear get a line.
func (t *Trace) Diagram(d Drawing) string {
	steps := t.steps(d)
	c := canvas{Trace: t, Drawing: d, sentAt: map[int]int{}}
	c.layOut(steps)
	c.header()
	hidden := 0
	for _, s := range steps {
		if s.hidden {
			hidden++
			c.follow(t.Events[s.first])
			continue
		}
		c.gap(hidden)
		hidden = 0
		c.step(s)
	}
	c.gap(hidden)
	return c.out.String()
}

type canvas struct {
	*Trace
	Drawing
	out    strings.Builder
	lanes  []upon.ID
	width  int // of a lane
	margin int
	down   upon.Group
	liars  upon.Group
	sentAt map[int]int // message → number of the step that sent it
}

func (c *canvas) layOut(steps []span) {
	c.margin = 2
	for _, s := range steps {
		c.margin = max(c.margin, len(strconv.Itoa(s.number)))
		if at := c.Events[s.first].At; !s.hidden && len(c.lanes) < mostLanes && !slices.Contains(c.lanes, at) {
			c.lanes = append(c.lanes, at)
		}
	}
	for id := upon.ID(0); int(id) < len(c.Names) && len(c.lanes) < mostLanes; id++ {
		if !slices.Contains(c.lanes, id) {
			c.lanes = append(c.lanes, id)
		}
	}
	slices.Sort(c.lanes)
	c.width = laneWidth
	for _, id := range c.lanes {
		c.width = max(c.width, min(text.Width(c.Names.Of(id))+1, laneWidth*mostLanes/len(c.lanes), 12))
	}
}

func (c *canvas) header() {
	line := strings.Repeat(" ", c.margin+2)
	for _, id := range c.lanes {
		name := text.Safe(c.Names.Of(id))
		if text.Width(name) >= c.width {
			name = text.Wrap(name, c.width-1)[0]
		}
		line += text.Pad(name, c.width)
	}
	c.out.WriteString(strings.TrimRight(line, " ") + "\n")
}

// follow keeps track of which processes are down.
func (c *canvas) follow(e Event) {
	switch e.Kind {
	case Crash:
		if c.down.Add(e.At); e.Name == Lying {
			c.liars.Add(e.At)
		}
	case Recover:
		c.down.Remove(e.At)
	}
}

func (c *canvas) gap(hidden int) {
	if hidden > 0 {
		c.row(0, c.lines(':'), "", "("+text.Count(hidden, "step")+" not drawn)")
	}
}

func (c *canvas) step(s span) {
	cause := c.Events[s.first]
	art, words, next := c.lines('|'), c.Names.Say(cause), s.first+1
	switch cause.Kind {
	case Lose:
		losses := c.Events[s.first : s.first+together(c.Events[s.first:s.end])]
		words, next = c.Names.sayTogether(losses), s.first+len(losses)
		for _, e := range losses {
			c.arrow(art, e.Peer, e.At, 'x')
		}
	case Receive:
		c.arrow(art, cause.Peer, cause.At, '>')
		c.put(art, cause.At, 'o')
		if number := c.sentAt[cause.Message]; number != 0 {
			words += fmt.Sprintf(", sent at %d", number)
		}
	case Crash:
		if c.put(art, cause.At, 'X'); cause.Name == Lying {
			c.put(art, cause.At, '?')
		}
	case Speak, Forge:
		if c.put(art, cause.At, 'o'); next < s.end && c.Events[next].Kind == Send {
			sends := c.Events[next : next+together(c.Events[next:s.end])]
			if words = c.Names.Of(cause.At); cause.Kind == Forge {
				words += " lies, and"
			}
			words, next = words+" "+c.Names.sayTogether(sends), next+len(sends)
		}
	case Hear:
		words = c.Names.sayHeard(cause.At, c.Events[s.first-s.heard:s.first])
		if c.put(art, cause.At, 'o'); cause.Name == Halts {
			words += ", and halts"
		}
	case Round, Loop, Settle, Leap, Settled, Partition, Heal:
		for i := range art[:len(art)-c.width+1] {
			if art[i] == ' ' {
				art[i] = '~'
			}
		}
	case Duplicate:
	default:
		c.put(art, cause.At, 'o')
	}
	if cause.Time > 0 && cause.Kind != Lose && cause.Kind != Settle {
		words += fmt.Sprintf(" (t=%v)", cause.Time)
	}
	c.follow(cause)
	c.row(s.number, art, "", words)
	c.remark(s.first)
	c.effects(s, next)
}

func (c *canvas) effects(s span, next int) {
	const mostEffects = 12
	for rows := 0; next < s.end; {
		e, count := c.Events[next], together(c.Events[next:s.end])
		for _, sent := range c.Events[next : next+count] {
			if sent.Kind == Send {
				c.sentAt[sent.Message] = s.number
			}
		}
		if e.Kind != Trigger || c.Layers {
			if rows++; rows <= mostEffects || c.Marks[next] != "" {
				art := c.lines('|')
				if e.Kind == Indicate {
					c.put(art, e.At, '*')
				}
				c.row(0, art, "  ", c.Names.sayTogether(c.Events[next:next+count]))
				c.remark(next)
			} else if rows == mostEffects+1 {
				c.row(0, c.lines(':'), "  ", "(and more)")
			}
		}
		next += count
	}
}

func (c *canvas) remark(index int) {
	if mark := c.Marks[index]; mark != "" {
		c.row(0, c.lines('|'), "  ", "^^^ "+text.Safe(mark))
	}
}

// lines gives a row on which nothing happens.
func (c *canvas) lines(line byte) []byte {
	art := []byte(strings.Repeat(" ", len(c.lanes)*c.width))
	for _, id := range c.lanes {
		if !c.down.Has(id) {
			c.put(art, id, line)
		} else if c.liars.Has(id) {
			c.put(art, id, '?')
		}
	}
	return art
}

func (c *canvas) column(id upon.ID) int { return slices.Index(c.lanes, id) * c.width }

func (c *canvas) put(art []byte, id upon.ID, symbol byte) {
	if column := c.column(id); column >= 0 {
		art[column] = symbol
	}
}

// arrow draws from one line to just short of another, ending in a head.
func (c *canvas) arrow(art []byte, from, to upon.ID, head byte) {
	start, end := c.column(from), c.column(to)
	if start < 0 || end < 0 || start == end {
		return
	}
	direction := cmp.Compare(end, start)
	if head == '>' && direction < 0 {
		head = '<'
	}
	art[start] = '+'
	for i := start + direction; i != end; i += direction {
		if art[i] != 'x' {
			art[i] = '-'
		}
	}
	art[end-direction] = head
}

func (c *canvas) row(number int, art []byte, indent, words string) {
	margin := ""
	if number != 0 {
		margin = strconv.Itoa(number)
	}
	room := text.Columns - c.margin - 2 - len(art) - len(indent)
	lines := []string{words}
	if text.Width(words) > room {
		lines = text.Wrap(words, room-4)
	}
	for i, line := range lines {
		if i == 1 {
			margin, art, indent = "", c.lines('|'), indent+"    "
		}
		fmt.Fprintf(&c.out, "%*s  %s%s%s\n", c.margin, margin, art, indent, line)
	}
}
