package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/internal/value"
)

// valueWidth is the most columns that one value gets in a picture.
const valueWidth = 120

// Say words a cause, or an effect without its subject.
func (n Names) Say(e Event) string {
	at, peer := n.Of(e.At), n.Of(e.Peer)
	switch e.Kind {
	case Start:
		return at + " starts"
	case Request:
		return at + " " + text.Clip(n.Fill(e.Name, e.Peer, e.Value), valueWidth)
	case Receive:
		return fmt.Sprintf("%s receives %s from %s", at, n.Show(e.Value), peer)
	case Timeout:
		return fmt.Sprintf("%s times out in %s, after %v", at, text.Safe(e.Name), e.Value)
	case Leap:
		return fmt.Sprintf("every clock leaps %v ahead", e.Value)
	case Idle:
		return fmt.Sprintf("%v pass at %s", e.Value, at)
	case Loop:
		return "the steps from here on repeat for ever"
	case Detect:
		return at + " detects the crash of " + peer
	case Suspect:
		return strings.TrimSpace(at + " suspects " + peer + " " + e.Name)
	case Restore:
		return at + " stops suspecting " + peer
	case Trust:
		return at + " trusts " + peer
	case Crash:
		if e.Name == Silently {
			return at + " crashes: its last step is stored, but nobody hears of it"
		}
		if e.Name == Lying {
			return at + " turns liar"
		}
		return at + " crashes"
	case Forge:
		return at + " lies"
	case Round:
		return fmt.Sprint("round ", e.Message)
	case Speak:
		return at + " begins the round"
	case Hear:
		return at + " ends the round"
	case Act:
		return at + " takes a step"
	case Recover:
		if e.Name == Blank {
			return at + " recovers, with its stable storage lost"
		}
		return at + " recovers"
	case Omit:
		return at + " turns faulty, and may omit messages"
	case Lose:
		return fmt.Sprintf("%s from %s to %s is lost", n.Show(e.Value), peer, at)
	case Duplicate:
		return fmt.Sprintf("%s from %s to %s is duplicated", n.Show(e.Value), peer, at)
	case Partition:
		sides, _ := e.Value.([][]upon.ID)
		if e.Name == OneWay {
			return "the network splits, so that no message goes from left to right: " + n.Sides(sides)
		}
		return "the network splits: " + n.Sides(sides)
	case Heal:
		return "the network heals"
	case Settle:
		if e.Value != nil {
			return fmt.Sprintf("no more faults: %v", e.Value)
		}
		return "no more faults: the run goes on by itself"
	case Settled:
		if e.Name != "" {
			return "the run has settled: " + e.Name
		}
		return "the run has settled: nothing more can happen"
	case Send:
		return fmt.Sprintf("sends %s to %s", n.Show(e.Value), peer)
	case Draw:
		return fmt.Sprintf("draws %v, of 0 to %d", e.Value, e.Message-1)
	case Trigger:
		if strings.HasSuffix(e.Name, ".Deliver") {
			return fmt.Sprintf("<%s | %s, %s>", text.Safe(e.Name), peer, n.Show(e.Value))
		}
		return fmt.Sprintf("<%s | %s>", text.Safe(e.Name), n.Show(e.Value))
	default:
		return text.Clip(n.Fill(e.Name, e.Peer, e.Value), valueWidth)
	}
}

// Show writes a value within a sentence, cut short if it is long.
func (n Names) Show(v any) string { return text.Clip(n.Describe(v).String(), valueWidth) }

// Sides writes a partition: "P1 P2 | P3".
func (n Names) Sides(sides [][]upon.ID) string {
	words := make([]string, len(sides))
	for i, side := range sides {
		words[i] = strings.Join(n.List(side), " ")
	}
	return strings.Join(words, " | ")
}

// together counts the events at the head of events that make one sentence: the
// copies of a message that were sent in a row, or lost in a row.
func together(events []Event) int {
	first, count := events[0], 1
	if first.Kind != Send && first.Kind != Lose {
		return 1
	}
	for _, e := range events[1:] {
		if e.Kind != first.Kind || e.Kind == Lose && e.Peer != first.Peer || !value.Equal(e.Value, first.Value) {
			break
		}
		count++
	}
	return count
}

// sayTogether words the events that together counted.
func (n Names) sayTogether(events []Event) string {
	first := events[0]
	if len(events) == 1 {
		return n.Say(first)
	}
	var to []upon.ID
	for _, e := range events {
		if e.Kind == Send {
			to = append(to, e.Peer)
		} else {
			to = append(to, e.At)
		}
	}
	slices.Sort(to)
	to = slices.Compact(to)
	whom := text.Clip(text.List(n.List(to), "and"), valueWidth)
	if len(to) == len(n) && len(n) > 1 {
		whom = "all"
	}
	if len(to) < len(events) {
		whom += fmt.Sprintf(" (%d copies)", len(events))
	}
	if first.Kind == Send {
		return fmt.Sprintf("sends %s to %s", n.Show(first.Value), whom)
	}
	return fmt.Sprintf("%s from %s to %s is lost", n.Show(first.Value), n.Of(first.Peer), whom)
}

// sayHeard words a transition by the receipts that it takes in, with equal messages together.
func (n Names) sayHeard(at upon.ID, receipts []Event) string {
	const most = 6
	var parts []string
	for receipts = slices.Clone(receipts); len(receipts) > 0 && len(parts) < most; {
		var senders []upon.ID
		m := receipts[0].Value
		receipts = slices.DeleteFunc(receipts, func(e Event) bool {
			same := value.Equal(e.Value, m) || n.Show(e.Value) == n.Show(m)
			if same {
				senders = append(senders, e.Peer)
			}
			return same
		})
		slices.Sort(senders)
		parts = append(parts, n.Show(m)+" from "+text.Clip(text.List(n.List(senders), "and"), valueWidth))
	}
	if len(receipts) > 0 {
		parts = append(parts, "and more")
	}
	return n.Of(at) + " hears " + cmp.Or(strings.Join(parts, "; "), "nothing")
}

// Overtaken finds a message of a crashed process that was lost although a later
// one on the same link arrived. Perfect links allow that, and FIFO links do not.
func (t *Trace) Overtaken() (lost, later Event, found bool) {
	type link struct{ from, to upon.ID }
	var crashed upon.Group
	firstLost, lastReceived := map[link]Event{}, map[link]Event{}
	for _, e := range t.Events {
		l := link{e.Peer, e.At}
		switch {
		case e.Kind == Crash:
			crashed.Add(e.At)
		case e.Kind == Recover:
			crashed.Remove(e.At)
		case e.Kind == Receive && e.Message > lastReceived[l].Message:
			lastReceived[l] = e
		case e.Kind == Lose && crashed.Has(e.Peer) && (firstLost[l].Message == 0 || e.Message < firstLost[l].Message):
			firstLost[l] = e
		default:
			continue
		}
		if lost, later = firstLost[l], lastReceived[l]; lost.Message != 0 && lost.Message < later.Message {
			return lost, later, true
		}
	}
	return Event{}, Event{}, false
}
