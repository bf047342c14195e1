package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim"
	"github.com/upon/upon/sim/scenario"
)

// subject is the flags that say what to run, and in which world.
type subject struct {
	model, links       string
	processes, crashes int
	rounds             int
	seed               uint64
	properties, allow  []string
	save               string
	output             output
}

func (s *subject) addTo(cmd *cobra.Command, most int, processes string) {
	f := cmd.Flags()
	f.StringSliceVarP(&s.properties, "property", "p", nil, "judge only this property, by code or name; it need not be promised")
	f.Uint64Var(&s.seed, "seed", 0, "seed of the random choices (default $UPON_SEED, or 1)")
	f.IntVarP(&s.processes, "processes", "n", 0, fmt.Sprintf("number of processes, up to %d (default %s)", most, processes))
	f.IntVarP(&s.crashes, "crashes", "f", 0, "most processes that may crash or lie (default: as the model allows)")
	f.IntVar(&s.rounds, "rounds", 0, "decide after this many rounds, or if the algorithm has no such setting, have faults only in them (default: as it needs)")
	f.StringVar(&s.model, "model", "", "system model (default: the algorithm's own)")
	f.StringVar(&s.links, "links", "", "kind of links: "+text.List(sim.LinkNames(), "or"))
	f.StringSliceVar(&s.allow, "allow", nil, "go beyond the model with "+text.List(scenario.Allowances(), "or"))
	s.output.addTo(cmd)
	f.StringVar(&s.save, "save", "", "also write the run that is shown to this .upon file, which must not exist")
	cmd.Args, cmd.ValidArgsFunction = needAlgorithm, completeAlgorithm
	for flag, complete := range map[string]cobra.CompletionFunc{
		"property": completeProperty,
		"model":    cobra.FixedCompletions(sim.ModelNames(), cobra.ShellCompDirectiveNoFileComp),
		"allow":    cobra.FixedCompletions(scenario.Allowances(), cobra.ShellCompDirectiveNoFileComp),
		"links":    cobra.FixedCompletions(sim.LinkNames(), cobra.ShellCompDirectiveNoFileComp),
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
	}
}

// resolve gives the stack that the arguments name, and the options that the flags set.
func (s *subject) resolve(cmd *cobra.Command, args []string) (*scenario.Stack, []check.Option, error) {
	name, changed := strings.Join(args, " "), cmd.Flags().Changed
	stack, err := catalog.Stack(name)
	if err == nil && changed("rounds") {
		stack, err = s.inRounds(cmd, name, stack)
	}
	if err != nil {
		return nil, nil, err
	}
	if changed("crashes") && (s.crashes < 0 || changed("processes") && s.crashes >= max(s.processes, 1)) {
		return nil, nil, fmt.Errorf("--crashes is %d. It runs from 0 to one less than the number of processes", s.crashes)
	}
	type change struct{ flag, line string }
	changes := []change{
		{"model", "model " + text.Word(text.Fold(s.model))},
		{"links", "links " + text.Word(text.Fold(s.links))},
	}
	for _, fault := range s.allow {
		changes = append(changes, change{"allow", "allow " + text.Word(text.Fold(strings.TrimSpace(fault)))})
	}
	for _, change := range append(changes, change{flag: "crashes"}) {
		if changed(change.flag) {
			if change.flag == "crashes" { // or liars, by now
				change.line = "allow " + stack.Model.Faults(s.crashes)
			}
			if stack, err = stack.With(change.line); err != nil {
				return nil, nil, fmt.Errorf("--%s: %w", change.flag, err)
			}
		}
	}
	options := s.output.options()
	if changed("property") {
		if len(s.properties) == 0 {
			return nil, nil, errors.New("--property is empty. Give it a code or a name, such as RB4 or agreement")
		}
		options = append(options, check.Properties(s.properties...))
	}
	if changed("seed") {
		options = append(options, check.Seed(s.seed))
	}
	if changed("processes") {
		options = append(options, check.Processes(s.processes, s.processes))
	}
	return stack, options, s.output.validate()
}

// inRounds gives the algorithm on top its setting. One that has none has a fixed number of
// rounds, and the flag then bounds a search.
func (s *subject) inRounds(cmd *cobra.Command, name string, stack *scenario.Stack) (*scenario.Stack, error) {
	words := strings.Fields(name)
	top, _ := catalog.Find(words[0])
	switch {
	case slices.ContainsFunc(top.Settings, func(s catalog.Setting) bool { return s.Name == catalog.RoundsSetting }):
		return catalog.Stack(strings.Join(slices.Insert(words, 1, fmt.Sprint(catalog.RoundsSetting, "=", s.rounds)), " "))
	case stack.Model.LockStep && cmd.Name() == "explore":
		return stack, nil
	default:
		return nil, fmt.Errorf("--rounds: %s has no number of rounds to set", words[0])
	}
}

// repeat gives the command that does the same again. Its words have all been found
// in a table or are numbers, so none needs quoting.
func repeat(cmd *cobra.Command, stack *scenario.Stack, seed uint64) string {
	words := []string{cmd.CommandPath(), strings.TrimPrefix(stack.Setup[0], "algorithm ")}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch list, isList := f.Value.(pflag.SliceValue); {
		case slices.Contains([]string{"seed", "json", "save", "output", "layers", "all-steps"}, f.Name):
		case isList:
			words = append(words, "--"+f.Name, strings.ReplaceAll(strings.Join(list.GetSlice(), ","), " ", ""))
		default:
			words = append(words, "--"+f.Name, f.Value.String())
		}
	})
	if cmd.Flags().Lookup("seed").Hidden { // a search has no use for one
		return strings.Join(words, " ")
	}
	return fmt.Sprintf("%s --seed %d", strings.Join(words, " "), seed)
}

func needAlgorithm(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf(`name an algorithm, as in "%s lazy-rb". "upon list" shows them all`, cmd.CommandPath())
	}
	return nil
}

func completeAlgorithm(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 && args[len(args)-1] != "over" {
		words := []cobra.Completion{"over"}
		if e, err := catalog.Find(args[len(args)-1]); err == nil {
			for _, setting := range e.Settings {
				words = append(words, setting.String())
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
	var names []cobra.Completion
	for _, e := range catalog.All() {
		names = append(names, cobra.CompletionWithDesc(e.Name, e.Summary))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeProperty(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if stack, err := catalog.Stack(strings.Join(args, " ")); err == nil {
		for _, p := range slices.Concat(stack.Properties, stack.Related) {
			if names = append(names, p.Code); !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// suggestFlag adds the likely mend to the error for a flag.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fmt.Errorf(`%w. See "%s --help"`, err, cmd.CommandPath())
	}
	var flags []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "--"+f.Name) })
	return fmt.Errorf("%w. %s", err, text.Suggest("--"+unknown.GetSpecifiedName(), flags))
}
