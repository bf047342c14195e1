package chain

import (
	"slices"
	"strconv"
	"strings"

	"github.com/upon/upon"
	"github.com/upon/upon/internal/text"
)

// View writes what a process knows after some rounds. After none that is its input. After one more
// it is what each process knew, in rank order, or "-" for one that it did not hear: "1-0", and then
// "(110 - 1-0)". A part that is too long for a page is cut short with "...".
func (e Execution) View(p upon.ID, rounds int) string {
	const longest = 20 * text.Columns
	views := make([]string, len(e.Inputs))
	for q, input := range e.Inputs {
		views[q] = strconv.Itoa(input)
	}
	for round := 1; round <= rounds; round++ {
		before := slices.Clone(views)
		for q := range upon.ID(len(views)) {
			heard := slices.Clone(before)
			for _, c := range e.Crashes {
				if c.Round < round || c.Round == round && !c.Reaching.Has(q) {
					heard[c.Process] = "-"
				}
			}
			if views[q] = strings.Join(heard, ""); round > 1 {
				views[q] = text.Clip("("+strings.Join(heard, " ")+")", longest)
			}
		}
	}
	return views[p]
}

// String gives "P1 in round 2 reaching P2 P3".
func (c Crash) String() string {
	reached := "nobody"
	if c.Reaching.Len() > 0 {
		reached = strings.NewReplacer("{", "", "}", "", ",", "").Replace(c.Reaching.String())
	}
	return c.Process.String() + " in round " + strconv.Itoa(c.Round) + " reaching " + reached
}
