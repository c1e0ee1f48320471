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
		Short:             "List the worked examples, or print one's formula",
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
		m, err := e.Formula.Compile()
		if err != nil {
			return nil, err
		}
		constants := map[string]string{}
		maps.Copy(constants, e.Formula.Set)
		entries = append(entries, map[string]any{"name": e.Name, "summary": e.Summary, "parameters": m.Parameters(), "pdf": e.Formula.PDF, "set": constants})
	}
	return map[string]any{"schema": fluidlim.Schema, "examples": entries}, nil
}

func listExamples(p *page, examples []catalog.Example) {
	for _, e := range examples {
		fmt.Fprintf(p, "%-18s %s\n", e.Name, e.Summary)
	}
}

// printExample writes the flags that give the same model.
func printExample(p *page, examples []catalog.Example) {
	e := examples[0]
	fmt.Fprintf(p, "# %s: %s\n--pdf='%s'", e.Name, e.Summary, e.Formula.PDF)
	for _, name := range slices.Sorted(maps.Keys(e.Formula.Set)) {
		fmt.Fprintf(p, " --set %s=%s", name, e.Formula.Set[name])
	}
	p.blank()
}

func completeExamples(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, e := range catalog.All() {
		if len(args) == 0 {
			names = append(names, cobra.CompletionWithDesc(e.Name, e.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
