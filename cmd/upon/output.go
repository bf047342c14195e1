package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check"
	"github.com/upon/upon/internal/text"
	"github.com/upon/upon/trace"
	"github.com/upon/upon/trace/picture"
)

// format is one way to write a run, known by the extension of its file.
type format struct {
	extension string
	write     func(*picture.Run, io.Writer, picture.Drawing) error
	whole     bool // it has no window
}

var formats = []format{
	{".html", (*picture.Run).Page, false},
	{".svg", (*picture.Run).SVG, false},
	{".jsonl", func(r *picture.Run, w io.Writer, _ picture.Drawing) error { return r.JSONLines(w) }, true},
	{".log", func(r *picture.Run, w io.Writer, _ picture.Drawing) error { return r.ShiViz(w) }, true},
}

const formatsHelp = "a page (.html), a picture (.svg), a trace (.jsonl) or a log for ShiViz (.log)"

// output is the flags that say how a run is drawn, and to which files.
type output struct {
	files            []string
	layers, allSteps bool
}

func (o *output) addTo(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVarP(&o.files, "output", "o", nil, "also write the run to this file: "+formatsHelp+"; may repeat")
	f.BoolVar(&o.layers, "layers", false, "draw the indications between the modules of a process too")
	f.BoolVar(&o.allSteps, "all-steps", false, "draw every step of a long run")
	cobra.CheckErr(cmd.MarkFlagFilename("output", "html", "svg", "jsonl", "log"))
}

func (o *output) drawing() picture.Drawing {
	if o.allSteps {
		return picture.Drawing{Layers: o.layers, Steps: trace.AllSteps}
	}
	return picture.Drawing{Layers: o.layers}
}

func (o *output) options() []check.Option {
	if o.layers {
		return []check.Option{check.Layers()}
	}
	return nil
}

func formatOf(file string) (format, bool) {
	i := slices.IndexFunc(formats, func(f format) bool { return strings.EqualFold(f.extension, filepath.Ext(file)) })
	return formats[max(i, 0)], i >= 0
}

// validate refuses, before any long work, a file that could not be written after it.
func (o *output) validate() error {
	for _, file := range o.files {
		if _, known := formatOf(file); !known && strings.EqualFold(filepath.Ext(file), ".upon") {
			return errors.New("-o writes a picture or a trace. For a scenario, run, check and explore have --save")
		} else if !known {
			return fmt.Errorf("-o: the name %s does not say what to write. That is %s", text.Quote(file), formatsHelp)
		}
		if _, err := os.Stat(filepath.Dir(file)); err != nil {
			return fmt.Errorf("-o: %w", err)
		}
	}
	return nil
}

// write asks for the run only if some file needs it.
func (o *output) write(cmd *cobra.Command, take func(check.Extent) *picture.Run) error {
	if o.files == nil {
		return nil
	}
	extent := check.Window
	for _, file := range o.files {
		if f, _ := formatOf(file); f.whole || o.allSteps && f.extension == ".svg" {
			extent = check.Whole
		}
	}
	run := take(extent)
	if run == nil {
		return errors.New("-o: there is no run to draw")
	}
	for _, file := range o.files {
		f, _ := formatOf(file)
		if err := writeFile(file, func(w io.Writer) error { return f.write(run, w, o.drawing()) }); err != nil {
			return fmt.Errorf("-o: %w", err)
		}
	}
	tell(cmd, "Wrote "+text.List(o.files, "and")+".")
	return nil
}

func writeFile(name string, write func(io.Writer) error) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(f)
	return errors.Join(write(out), out.Flush(), f.Close())
}

// tell says something that is no part of the result.
func tell(cmd *cobra.Command, line string) { cmd.PrintErrln(text.Safe(line)) }

func (a *app) drawCommand() *cobra.Command {
	var o output
	cmd := &cobra.Command{
		Use:               "draw TRACE -o FILE",
		Short:             "Draw a trace that -o has written",
		Long:              "Draw reads a .jsonl trace and writes it in another form. It runs no algorithm, and judges nothing.",
		Example:           "  upon run paxos -o run.jsonl\n  upon draw run.jsonl -o run.html",
		ValidArgsFunction: cobra.FixedCompletions([]string{"jsonl"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || o.files == nil {
				return errors.New(`name one trace and what to write, as in "upon draw run.jsonl -o run.html"`)
			} else if err := o.validate(); err != nil {
				return err
			}
			run, err := read(cmd, args[0], picture.Read)
			if err != nil {
				return err
			}
			return o.write(cmd, func(check.Extent) *picture.Run { return run })
		},
	}
	o.addTo(cmd)
	return cmd
}
