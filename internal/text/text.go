// Package text lays out words for a terminal, and keeps what users wrote from
// being taken for anything but text.
package text

import (
	"cmp"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/rivo/uniseg"
	"golang.org/x/text/cases"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Columns is the width of a report. With the indentation that go test adds to a
// subtest's output, it stays within 100.
const Columns = 88

// Decoded reads a file as UTF-8 with its accents composed, or as UTF-16 if it begins with that mark.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, byLine{transform.Chain(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), norm.NFC)})
}

// byLine gives a line as soon as it is typed. By itself a transformer keeps the last character, in case an accent follows.
type byLine struct{ transform.Transformer }

func (t byLine) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	return t.Transformer.Transform(dst, src, atEOF || len(src) > 0 && src[len(src)-1] == '\n')
}

// UnixLines ends every line with a line feed alone.
func UnixLines(s string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s) }

// Word writes s as one word of a scenario: as it is if it can, or else in quotes.
func Word(s string) string {
	odd := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(` "\,=:|@(){}[]`, r)
	}
	if s == "" || s[0] == '#' || strings.ContainsFunc(s, odd) || strings.EqualFold(s, "nothing") ||
		strings.EqualFold(s, "from") || strings.EqualFold(s, "when") {
		return strconv.Quote(s)
	}
	return s
}

// Safe spells out the control characters in s, so that it cannot steer a terminal.
func Safe(s string) string {
	if isPlain(s) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// isPlain reports whether s is printable ASCII, in which a byte is a column.
func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Fold gives a key under which letter case makes no difference.
func Fold(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return cases.Fold().String(s)
	}
	return strings.ToLower(s)
}

// Width is the number of terminal columns that s takes.
func Width(s string) int { return uniseg.StringWidth(s) }

// Pad adds spaces to s up to a width.
func Pad(s string, width int) string { return s + strings.Repeat(" ", max(0, width-Width(s))) }

// cut splits s after as many characters as fit in width, and at least one.
func cut(s string, width int) (head, tail string) {
	if end := min(len(s), max(width, 1)); isPlain(s[:min(len(s), end+1)]) {
		return s[:end], s[end:]
	}
	for used, state, rest := 0, -1, s; rest != ""; {
		before := rest
		var w int
		_, rest, w, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if used += w; used > width && len(before) < len(s) {
			return s[:len(s)-len(before)], before
		}
	}
	return s, ""
}

// Clip shortens s to a width, ending it in "..." if it had to.
func Clip(s string, width int) string {
	if _, tail := cut(s, width); tail == "" {
		return s
	}
	head, _ := cut(s, width-3)
	return head + "..."
}

// Wrap breaks s into lines of at most width columns, at spaces where it can.
func Wrap(s string, width int) []string {
	var lines []string
	for {
		head, tail := cut(s, width)
		if tail == "" {
			return append(lines, head)
		}
		if space := strings.LastIndexByte(s[:len(head)+1], ' '); space > 0 {
			head, tail = s[:space], s[space+1:]
		}
		lines, s = append(lines, head), tail
	}
}

// WrapWithin is Wrap into at most so many lines, the last of which may be cut short.
func WrapWithin(s string, width, most int) []string {
	lines := Wrap(s, width)
	if len(lines) > most {
		lines = append(lines[:most-1], Clip(strings.Join(lines[most-1:], " "), width))
	}
	return lines
}

// Paragraph wraps s to the width of a report, with each line indented and ended.
func Paragraph(indent, s string) string {
	return indent + strings.Join(Wrap(s, Columns-len(indent)), "\n"+indent) + "\n"
}

// List joins items as a sentence would: "a, b and c".
func List(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// Count gives "1 event", "2 events" or "2 processes".
func Count[N int | uint64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "sh"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Huge writes a whole number in full if a line has room for it, and else as "1.2e+80".
func Huge(n *big.Int) string {
	const mostBits = 128
	if n.BitLen() <= mostBits {
		return n.String()
	}
	return new(big.Float).SetInt(n).Text('e', 1)
}

// Times gives "once", "twice" or "3 times".
func Times(n int) string {
	return cmp.Or(map[int]string{1: "once", 2: "twice"}[n], Count(n, "time"))
}

// Suggest gives the mend for a word that is not among the choices: the one that
// was probably meant, or else the list of them.
func Suggest(word string, choices []string) string {
	const mostListed = 12
	word = Fold(Clip(word, 64))
	var best []string
	least := max(1, min(3, (len(word)+1)/3+min(1, len(word)/4)))
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, Fold(choice))
		if len(word) >= 3 && strings.Contains(Fold(choice), word) {
			distance = min(distance, 1)
		}
		if distance < least {
			best, least = nil, distance
		}
		if distance == least {
			best = append(best, choice)
		}
	}
	switch {
	case len(choices) == 0:
		return "There are none to choose from."
	case len(best) > 0 && len(best) <= 3:
		return "Did you mean " + List(best, "or") + "?"
	case len(choices) > mostListed:
		return "The choices are " + strings.Join(choices[:mostListed], ", ") + " and more."
	case len(choices) == 1:
		return "The only choice is " + choices[0] + "."
	default:
		return "The choices are " + List(choices, "and") + "."
	}
}

// Unknown is the error for a name that is not among the choices.
func Unknown(what, name string, choices []string) error {
	return fmt.Errorf("there is no %s %s. %s", what, Quote(name), Suggest(name, choices))
}

// Quote shows what a user typed within a sentence, cut short if it is long.
func Quote(s string) string { return `"` + Clip(Safe(s), 40) + `"` }
