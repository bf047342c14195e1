package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/examples/exercises"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/sim/scenario"
	"github.com/upon/upon/trace/picture"
)

type exercise struct {
	Name      string `json:"name"`
	Topic     string `json:"topic"`
	Algorithm string `json:"algorithm"`
	Summary   string `json:"summary"`

	script *scenario.Script
}

func exerciseNames() []string {
	names, _ := fs.Glob(exercises.Files, "*.upon") // the pattern is well formed
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".upon")
	}
	slices.Sort(names)
	return names
}

func findExercise(name string) (*scenario.Script, error) {
	file := strings.TrimSuffix(text.Fold(name), ".upon") + ".upon"
	source, err := exercises.Files.ReadFile(file)
	if err != nil {
		like := slices.DeleteFunc(exerciseNames(), func(other string) bool { return !strings.Contains(other, text.Fold(name)) })
		if len(like) == 0 {
			like = exerciseNames()
		}
		return nil, text.Unknown("exercise", name, like)
	}
	return parse(file, bytes.NewReader(source))
}

// allExercises gives them in the order of the catalogue.
func allExercises() (all []exercise, err error) {
	places := map[string]int{}
	for _, name := range exerciseNames() {
		script, err := findExercise(name)
		if err != nil {
			return nil, err
		}
		algorithm := strings.TrimPrefix(script.Stack.Setup[0], "algorithm ")
		top, err := catalog.Find(strings.Fields(algorithm)[0])
		if err != nil {
			return nil, err
		}
		all, places[name] = append(all, exercise{name, top.Topic, algorithm, script.Opening, script}), slices.Index(catalog.Names(), top.Name)
	}
	slices.SortStableFunc(all, func(a, b exercise) int { return places[a.Name] - places[b.Name] })
	return all, nil
}

func (a *app) exercisesCommand() *cobra.Command {
	var o output
	cmd := &cobra.Command{
		Use:   "exercises [NAME]",
		Short: "List the worked exercises, play one, or write them all as a site",
		Long: `With no name, exercises lists the worked exercises, and -o DIR writes a page and a picture
of each there, with an index. With a name it plays that one, as "upon play" would.`,
		Example: "  upon exercises\n  upon exercises paxos-duel -o duel.html\n  upon exercises -o site",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New(`name one exercise, or none, as in "upon exercises paxos-duel"`)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(exerciseNames(), cobra.ShellCompDirectiveNoFileComp),
	}
	o.addTo(cmd)
	source := cmd.Flags().Bool("source", false, "print the scenario of the exercise, to change it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *source && (len(args) == 0 || o.files != nil || a.json) {
			return errors.New(`--source prints one exercise and does nothing else, as in "upon exercises paxos-duel --source"`)
		}
		if len(args) == 1 {
			script, err := findExercise(args[0])
			if err != nil {
				return err
			} else if !*source {
				return a.play(cmd, script, &o)
			}
			file, _ := exercises.Files.ReadFile(script.File) // it has just been read
			_, err = cmd.OutOrStdout().Write(file)
			return err
		}
		all, err := allExercises()
		if err != nil {
			return err
		} else if o.files != nil {
			return writeSite(cmd, all, &o)
		}
		return a.finish(cmd, check.Holds, all, func() string { return listExercises(all) })
	}
	return cmd
}

func listExercises(all []exercise) string {
	var b strings.Builder
	for i, e := range all {
		if i == 0 || e.Topic != all[i-1].Topic {
			b.WriteString(e.Topic + "\n\n")
		}
		b.WriteString("  " + e.Name + "\n" + text.Paragraph("      ", e.Summary))
		if i+1 == len(all) || e.Topic != all[i+1].Topic {
			b.WriteString("\n")
		}
	}
	return b.String() + `"upon exercises NAME" plays one, and "-o NAME.html" adds a page that steps through it.` + "\n"
}

// writeSite replaces only files of its own making, and looks at all before it writes any.
func writeSite(cmd *cobra.Command, all []exercise, o *output) error {
	dir := o.files[0]
	if _, isFile := formatOf(dir); isFile || len(o.files) > 1 || dir == "" {
		return errors.New(`without the name of an exercise, -o takes one directory, as in "upon exercises -o site"`)
	}
	site := picture.Site{Title: "Worked exercises in distributed algorithms"}
	for _, e := range all {
		run, err := check.Play(e.script)
		if err != nil {
			return err
		}
		site.Add(e.Topic, run.Picture(check.Window))
	}
	files := site.Files(o.drawing())
	for _, f := range files {
		if old, err := os.ReadFile(filepath.Join(dir, f.Name)); err == nil && !picture.IsOurs(old) {
			return fmt.Errorf("-o: %s is there already, and upon did not write it. Name another directory", filepath.Join(dir, f.Name))
		}
	}
	err := os.MkdirAll(dir, 0o777)
	for i := 0; i < len(files) && err == nil; i++ {
		err = writeFile(filepath.Join(dir, files[i].Name), files[i].Write)
	}
	if err != nil {
		return fmt.Errorf("-o: %w", err)
	}
	tell(cmd, fmt.Sprintf("Wrote %s. Open %s.", text.Count(len(all), "exercise"), filepath.Join(dir, picture.IndexFile)))
	return nil
}
