package trace

import (
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// ProcessSlot is the slot of a form that stands for a process.
const ProcessSlot = "<process>"

// IsSlot reports whether a word of a form is to be filled in.
func IsSlot(word string) bool { return strings.HasPrefix(word, "<") }

// Options splits a form into the words that it always has, and what comes before each slot that may be
// left out: "as " for [as <name>], and "r=" for [r=<count>].
func Options(form string) (words, leads []string) {
	parts := strings.Split(form, " [")
	for _, option := range parts[1:] {
		lead, _, _ := strings.Cut(option, "<")
		leads = append(leads, lead)
	}
	return strings.Fields(parts[0]), leads
}

// Fill words a request or an indication by its form, such as
// "delivers <message> from <process>". The value is a request's [Args], or
// whatever an indication carries.
func (n Names) Fill(form string, peer upon.ID, value any) string {
	words, leads := Options(form)
	args, isRequest := value.(Args)
	for i, word := range words {
		switch {
		case word == ProcessSlot:
			words[i] = n.Of(peer)
		case IsSlot(word) && isRequest && len(args) > 0:
			words[i], args = text.Word(args[0]), args[1:]
		case IsSlot(word):
			words[i] = n.Describe(value).String()
		}
	}
	for i, arg := range args[:min(len(args), len(leads))] {
		if arg != "" {
			words = append(words, leads[i]+text.Word(arg))
		}
	}
	return strings.Join(words, " ")
}

// Args is the Value of a request: a word for each slot of its form but the process. That of a slot which is left out is empty.
type Args []string
