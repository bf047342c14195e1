package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upon/upon/check/spec"
	"github.com/upon/upon/internal/catalog"
	"github.com/upon/upon/internal/text"
)

type listed struct {
	Name       string         `json:"name"`
	Summary    string         `json:"summary"`
	Implements string         `json:"implements"`
	Uses       []string       `json:"uses"`
	Settings   []string       `json:"settings"`
	Model      string         `json:"model"`
	Properties []propertyJSON `json:"properties"`
	Cost       string         `json:"cost"`
}

type propertyJSON struct {
	Code      string `json:"code"`
	Name      string `json:"name"`
	Statement string `json:"statement"`
}

func describe(p spec.Property) propertyJSON { return propertyJSON{p.Code, p.Name, p.Statement} }

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list [NAME...]",
		Short:             "Show the algorithms: what each implements and uses, its model and its cost",
		ValidArgsFunction: cobra.FixedCompletions(catalog.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, names []string) error {
			statements := len(names) > 0
			if !statements {
				names = catalog.Names()
			}
			var all []listed
			var blocks []string
			for _, name := range names {
				e, err := catalog.Find(name)
				if err != nil {
					return err
				}
				l := listed{e.Name, e.Summary, e.Implements, nil, []string{}, e.Model.String(), nil, e.Cost}
				for _, use := range e.Uses {
					l.Uses = append(l.Uses, use.What)
				}
				for _, setting := range e.Settings {
					l.Settings = append(l.Settings, setting.String())
				}
				for _, p := range e.Properties {
					l.Properties = append(l.Properties, describe(p))
				}
				all, blocks = append(all, l), append(blocks, l.text(statements))
			}
			return a.finish(cmd, spec.Holds, all, func() string { return strings.Join(blocks, "\n") })
		},
	}
}

func (l listed) text(statements bool) string {
	const indent = "              "
	row := func(label, value string) string {
		return text.Pad("  "+label, len(indent)) + text.Paragraph(indent, value)[len(indent):]
	}
	var properties []string
	details := ""
	if len(l.Settings) > 0 {
		details = row("settings", strings.Join(l.Settings, " "))
	}
	for _, p := range l.Properties {
		if properties = append(properties, p.Code+" "+p.Name); statements {
			details += row(p.Code, p.Statement)
		}
	}
	return fmt.Sprintf("%s: %s\n", l.Name, l.Summary) + row("implements", l.Implements) + row("uses", strings.Join(l.Uses, ", ")) +
		row("model", l.Model) + row("cost", l.Cost) + row("properties", strings.Join(properties, ", ")) + details
}
