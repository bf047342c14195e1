package scenario

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
)

// readLines gives the lines of a file, however its editor marked and ended them.
func readLines(file string, r io.Reader) ([]string, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxBytes {
		return nil, &Error{file, 1, mistake("Split it, or check that it is the right file.", "a scenario has at most 1 MiB")}
	}
	decoded, err := io.ReadAll(text.Decoded(bytes.NewReader(raw)))
	if err != nil {
		return nil, err
	}
	whole := text.UnixLines(string(decoded))
	lines := strings.Split(strings.TrimSuffix(whole, "\n"), "\n")
	if len(lines) > MaxLines {
		return nil, &Error{file, MaxLines + 1, mistake("Split it.", "a scenario has at most %d lines", MaxLines)}
	}
	return lines, nil
}

// token is a word, a quoted string or one mark of punctuation.
type token struct {
	text   string
	quoted bool
	mark   bool
	glued  bool // no space comes before it
}

const marks = ",=:|@(){}[]"

// cursor reads the tokens of one line. After its first error it reads nothing more,
// so that a parser need only look at the error once, at the end.
type cursor struct {
	tokens []token
	source string // the line without its comment
	remark string // its comment
	usage  string // how such a line is written
	depth  int
	err    error
}

func lex(line string) *cursor {
	c := &cursor{}
	rest := strings.TrimLeftFunc(line, unicode.IsSpace)
	for glued := false; rest != "" && (rest[0] != '#' || glued && !c.tokens[len(c.tokens)-1].mark) && c.err == nil; {
		t, size := c.scan(rest)
		t.glued = glued
		c.tokens = append(c.tokens, t)
		after := rest[size:]
		rest = strings.TrimLeftFunc(after, unicode.IsSpace)
		glued = len(rest) == len(after)
	}
	c.source = text.Safe(strings.Join(strings.Fields(line[:len(line)-len(rest)]), " "))
	c.remark = text.Safe(strings.Join(strings.Fields(strings.TrimLeft(rest, "#")), " "))
	return c
}

func (c *cursor) scan(s string) (t token, size int) {
	switch {
	case strings.IndexByte(marks, s[0]) >= 0:
		return token{text: s[:1], mark: true}, 1
	case s[0] == '"':
		quoted, err := strconv.QuotedPrefix(s)
		if err != nil {
			c.fail(`Close it with ", and write a backslash as \\.`, "this quotation is not well formed")
			return t, len(s)
		}
		t.text, _ = strconv.Unquote(quoted) // QuotedPrefix has vouched for it
		t.quoted, size = true, len(quoted)
	default:
		size = len(s)
		if end := strings.IndexFunc(s, endsWord); end >= 0 {
			size = end
		}
		t.text = s[:size]
	}
	for _, r := range s[:size] {
		if r == utf8.RuneError || r == 0 {
			c.fail("Save the file as UTF-8.", "this line is not UTF-8 text")
		} else if !t.quoted && !unicode.IsPrint(r) {
			c.fail("Delete it, or type the line again.", "this line holds the invisible character %U", r)
		}
	}
	return t, size
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || r == '"' || strings.ContainsRune(marks, r) }

func (c *cursor) fail(mend, cause string, args ...any) { c.failWith(mistake(mend, cause, args...)) }

func (c *cursor) failWith(err error) {
	if c.err == nil {
		c.err = err
	}
}

// wanted fails for want of something at this point.
func (c *cursor) wanted(what string) {
	if c.done() {
		c.fail(c.howTo(), "the line ends where %s should come", what)
	} else {
		c.fail(c.howTo(), "%s stands where %s should", text.Quote(c.tokens[0].text), what)
	}
}

func (c *cursor) howTo() string { return "Such a line reads: " + c.usage }

func (c *cursor) done() bool { return c.err != nil || len(c.tokens) == 0 }

func (c *cursor) end() {
	if !c.done() {
		c.fail(c.howTo(), "the line should end before %s", text.Quote(c.tokens[0].text))
	}
}

// keyword is the next token in lower case, or empty if it is quoted.
func (c *cursor) keyword() string {
	if c.done() || c.tokens[0].quoted {
		return ""
	}
	return text.Fold(c.tokens[0].text)
}

// sees reports whether these keywords or marks come next.
func (c *cursor) sees(keywords ...string) bool {
	for i, keyword := range keywords {
		if c.err != nil || i >= len(c.tokens) || c.tokens[i].quoted || !strings.EqualFold(c.tokens[i].text, keyword) {
			return false
		}
	}
	return true
}

// accept reads these keywords or marks if they come next.
func (c *cursor) accept(keywords ...string) bool {
	seen := c.sees(keywords...)
	if seen {
		c.tokens = c.tokens[len(keywords):]
	}
	return seen
}

func (c *cursor) need(keywords ...string) {
	for _, keyword := range keywords {
		if !c.accept(keyword) {
			c.wanted(strconv.Quote(keyword))
		}
	}
}

// word reads one token that is not a mark.
func (c *cursor) word(what string) string {
	if c.done() || c.tokens[0].mark {
		c.wanted(what)
		return ""
	}
	word := c.tokens[0].text
	c.tokens = c.tokens[1:]
	return word
}

// run reads up to the next space, marks included.
func (c *cursor) run(what string) string {
	var run strings.Builder
	for run.WriteString(c.word(what)); !c.done() && c.tokens[0].glued; c.tokens = c.tokens[1:] {
		run.WriteString(c.tokens[0].text)
	}
	return run.String()
}

// oneOf reads one of some keywords.
func (c *cursor) oneOf(what string, choices ...string) string {
	for _, choice := range choices {
		if c.accept(choice) {
			return choice
		}
	}
	c.failWith(text.Unknown(what, c.word("a "+what), choices))
	return ""
}

func (c *cursor) seesNumber() bool {
	keyword := c.keyword()
	return keyword != "" && strings.Trim(keyword, "0123456789") == ""
}

func (c *cursor) number(most uint64) uint64 {
	if !c.seesNumber() {
		c.wanted("a number")
		return 0
	}
	word := c.word("")
	n, err := strconv.ParseUint(word, 10, 64)
	if err != nil || n > most {
		c.fail(fmt.Sprintf("The most is %d.", most), "%s is too large", text.Quote(word))
		return 0
	}
	return n
}

func (c *cursor) duration() time.Duration {
	word := c.keyword()
	if c.seesNumber() && len(c.tokens) > 1 && !c.tokens[1].mark && len(c.tokens[1].text) <= 2 {
		c.word("") // "10 ms"
		word += c.keyword()
	}
	c.word("a length of time")
	d, err := time.ParseDuration(word)
	if err != nil || d < 0 {
		c.fail("Give a number and a unit, such as 10ms or 1.5s.", "%s is not a length of time", text.Quote(word))
	}
	return d
}

// inRound reads "in round 2" if that comes next, and gives the round or else 0.
func (c *cursor) inRound() int {
	if !c.accept("in", "round") {
		return 0
	}
	return c.round()
}

func (c *cursor) round() int {
	round := int(c.number(sim.MaxRound))
	if round == 0 {
		c.fail("The first is round 1.", "rounds count from 1")
	}
	return round
}
