package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
)

func examplesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "examples [NAME]",
		Short:             "List the worked examples, or print one's formula or program",
		Example:           "  fluidlim examples\n  fluidlim examples wedge",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeExamples,
		RunE: func(cmd *cobra.Command, args []string) error {
			examples, describe := catalog.All(), listExamples
			if len(args) == 1 {
				example, err := catalog.Find(args[0])
				if err != nil {
					return err
				}
				examples, describe = []catalog.Example{example}, printExample
			}
			listing, err := newListing(examples)
			if err != nil {
				return err
			}
			return show(cmd.OutOrStdout(), asJSON, listing, func(p *page) { describe(p, examples) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func newListing(examples []catalog.Example) (map[string]any, error) {
	var entries []map[string]any
	for _, e := range examples {
		m, err := catalog.Model(e.Name, nil)
		if err != nil {
			return nil, err
		}
		entry := map[string]any{"name": e.Name, "summary": e.Summary, "parameters": m.Parameters(), "pdf": e.Formula.PDF, "stan": nil, "set": e.Constants()}
		if e.Program.Source != "" {
			entry["pdf"], entry["stan"] = nil, e.Program.Source
		}
		entries = append(entries, entry)
	}
	return map[string]any{"schema": fluidlim.Schema, "examples": entries}, nil
}

func listExamples(p *page, examples []catalog.Example) {
	for _, e := range examples {
		fmt.Fprintf(p, "%-25s %s\n", e.Name, e.Summary)
	}
}

// printExample writes the flags, or the program, that give the same model.
func printExample(p *page, examples []catalog.Example) {
	e, flags := examples[0], ""
	constants := e.Constants()
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		flags += fmt.Sprintf(" --set %s=%s", name, constants[name])
	}
	if e.Program.Source != "" {
		fmt.Fprintf(p, "// Data:%s\n%s", flags, e.Program.Source)
		return
	}
	fmt.Fprintf(p, "# %s: %s\n--pdf='%s'%s\n", e.Name, e.Summary, e.Formula.PDF, flags)
}

func completeExamples(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, e := range catalog.All() {
		if len(args) == 0 {
			names = append(names, cobra.CompletionWithDesc(e.Name, e.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
