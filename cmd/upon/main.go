// Command upon lists, runs, checks and plays the algorithms of the library.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/text"
)

// The exit codes.
const (
	exitHolds = iota
	exitViolated
	exitUsage
	exitInconclusive
)

func main() { os.Exit(execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// app is what the commands share.
type app struct {
	json bool
	exit int
}

func execute(args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{}
	root := &cobra.Command{
		Use:   "upon",
		Short: "Run and check the classic distributed algorithms",
		Long: `upon runs the classic distributed algorithms in a simulator or as real processes,
and checks them against their specifications.

Exit codes: 0 holds, 1 violated, 2 bad usage or input, 3 inconclusive.`,
		Example: `  upon list
  upon run eager-rb
  upon check lazy-rb --property uniform-agreement
  upon play exercise.upon`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write the result as JSON")
	root.AddCommand(a.listCommand(), a.runCommand(), a.checkCommand(), a.exploreCommand(), a.playCommand(),
		a.stepCommand(), a.exercisesCommand(), a.drawCommand(), a.chainCommand(), a.nodeCommand(), a.clusterCommand(), a.keyCommand())
	root.SetFlagErrorFunc(suggestFlag)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)
	if err := root.Execute(); err != nil {
		for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
			_, _ = fmt.Fprintln(errOut, text.Safe(strings.ReplaceAll(line, "\t", "  "))) // there is nowhere else to complain
		}
		return exitUsage
	}
	return a.exit
}

// finish writes a result in the form that was asked for, and sets the exit code.
func (a *app) finish(cmd *cobra.Command, verdict spec.Verdict, data any, prose func() string) error {
	a.exit = map[spec.Verdict]int{spec.Holds: exitHolds, spec.Violated: exitViolated, spec.Inconclusive: exitInconclusive}[verdict]
	if !a.json {
		_, err := io.WriteString(cmd.OutOrStdout(), prose())
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(data)
}
