package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/chain"
	"github.com/upon/upon/internal/text"
)

type chained struct {
	Processes  int        `json:"processes"`
	Crashes    int        `json:"crashes"`
	Rounds     int        `json:"rounds"`
	Executions uint64     `json:"executions"`
	Chain      []linkJSON `json:"chain"`
}

type linkJSON struct {
	Inputs  string      `json:"inputs"`
	Crashes []crashJSON `json:"crashes"`
	Witness string      `json:"witness,omitempty"`
	View    string      `json:"view,omitempty"`

	faults string // in words
}

type crashJSON struct {
	Process  string   `json:"process"`
	Round    int      `json:"round"`
	Reaching []string `json:"reaching"`
}

func (a *app) chainCommand() *cobra.Command {
	var s chain.System
	cmd := &cobra.Command{
		Use:   "chain",
		Short: "Show by an indistinguishability chain that so many rounds are too few for agreement",
		Long: `Chain goes through every execution in lock step with inputs 0 and 1, and links two if a
process that is correct in both sees the same in both. A chain from all 0 to all 1 proves
that no algorithm agrees in so many rounds. It prints a shortest one, or that there is none,
and exits 0 either way.`,
		Example: "  upon chain -n 3 -f 1 --rounds 1\n  upon chain -n 4 -f 2 --rounds 3",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("rounds") {
				s.Rounds = s.F
			}
			links, err := s.Shortest()
			if err != nil {
				return err
			}
			data := chained{s.N, s.F, s.Rounds, s.Size().Uint64(), nil}
			for _, l := range links {
				data.Chain = append(data.Chain, describeLink(l, s.Rounds))
			}
			return a.finish(cmd, spec.Holds, data, data.text)
		},
	}
	f := cmd.Flags()
	f.IntVarP(&s.N, "processes", "n", 3, "number of processes")
	f.IntVarP(&s.F, "crashes", "f", 1, "most processes that may crash")
	f.IntVar(&s.Rounds, "rounds", 0, "number of rounds (default: as many as crashes)")
	return cmd
}

func describeLink(l chain.Link, rounds int) linkJSON {
	data := linkJSON{Crashes: []crashJSON{}, faults: "none"}
	for _, input := range l.Inputs {
		data.Inputs += strconv.Itoa(input)
	}
	var faults []string
	for _, c := range l.Crashes {
		crash := crashJSON{c.Process.String(), c.Round, []string{}}
		for q := range c.Reaching.All() {
			crash.Reaching = append(crash.Reaching, q.String())
		}
		data.Crashes, faults = append(data.Crashes, crash), append(faults, c.String())
		data.faults = strings.Join(faults, ", ")
	}
	if l.Witness >= 0 {
		data.Witness, data.View = l.Witness.String(), l.View(l.Witness, rounds)
	}
	return data
}

func (c chained) text() string {
	rounds := text.Count(c.Rounds, "round")
	head := fmt.Sprintf("With n = %d, f = %d and %s there are %d executions. ", c.Processes, c.Crashes, rounds, c.Executions)
	if c.Chain == nil {
		return text.Paragraph("", head+"No chain leads from all 0 to all 1, so this argument does not rule out agreement in "+rounds+
			". FloodSet agrees in f+1 rounds, or in n-1 if that is fewer.")
	}
	var b strings.Builder
	b.WriteString(text.Paragraph("", head+fmt.Sprintf("This chain of %d is a shortest:", len(c.Chain))) + "\n")
	margin, inputs := len(strconv.Itoa(len(c.Chain))), max(c.Processes, len("inputs"))
	fmt.Fprintf(&b, "%*s  %-*s  crashes\n", margin, "", inputs, "inputs")
	for i, l := range c.Chain {
		if fmt.Fprintf(&b, "%*d  %-*s  %s\n", margin, i+1, inputs, l.Inputs, l.faults); l.Witness != "" {
			b.WriteString(text.Paragraph(strings.Repeat(" ", margin+4), fmt.Sprintf("| %s sees %s in both", l.Witness, l.View)))
		}
	}
	return b.String() + "\n" + text.Paragraph("", `A view has, for each process in rank order, what that one knew a round earlier, or "-" if it was silent. `+
		"A correct process decides by its view, and the others agree with it, so each execution decides as the next does. "+
		"But the first must decide 0 and the last 1: no algorithm agrees in "+rounds+".")
}
