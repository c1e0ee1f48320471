package stan

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

var update = flag.Bool("update", false, "write the tables of docs/stan.md")

const (
	manualPath = "../../docs/stan.md"
	marker     = "<!-- The rest is written by go generate ./internal/stan -->\n"
)

func TestManualIsCurrent(t *testing.T) {
	text := readFile(t, manualPath)
	head, _, found := strings.Cut(text, marker)
	switch current := head + marker + limitsSection() + typesSection() + distributionsSection() + functionsSection() + refusedSection(); {
	case !found:
		t.Errorf("the manual lacks the line %s", marker)
	case *update:
		must(t, os.WriteFile(manualPath, []byte(current), 0o600))
	case text != current:
		t.Error("docs/stan.md is stale: run go generate ./internal/stan")
	}
}

func table(headings string, rows [][]string) string {
	text := "\n| " + headings + " |\n|" + strings.Repeat("---|", len(rows[0])) + "\n"
	for _, row := range rows {
		text += "| " + strings.Join(row, " | ") + " |\n"
	}
	return text
}

func code(names ...string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "` `") + "`"
}

func withCommas(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func limitsSection() string {
	return "\n## Limits\n" + table("What | Limit", [][]string{
		{"Bytes of a program, with what it includes", withCommas(syntax.MaxProgramLength)},
		{"Nested brackets and statements", withCommas(syntax.MaxDepth)},
		{"Nested calls, and conditions on parameters; each turn of a loop that one may `break` counts", withCommas(MaxNesting)},
		{"Coordinates", withCommas(MaxDimension)},
		{"Operations to run the program once", fmt.Sprintf("%s, and %d for each number in the data, up to %s", withCommas(BaseWork), WorkPerDatum, withCommas(MaxWork))},
	})
}

func typesSection() string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(structures)) {
		rows = append(rows, []string{code(name), structures[name].meaning})
	}
	plain := slices.DeleteFunc(syntax.TypeNames(), func(name string) bool { return structures[name].meaning != "" })
	return "\n## Types\n\nThe plain types " + code(plain...) + " take `lower` and `upper`, or `offset` and `multiplier`.\n" +
		"These may be containers, be infinite, or depend on earlier parameters. Arrays and tuples hold any type, also those below.\n" + table("Type | Is", rows)
}

func distributionsSection() string {
	names := builtinNames()
	has := func(name string) string { return map[bool]string{true: "yes"}[slices.Contains(names, name)] }
	var rows [][]string
	for _, l := range law.All() {
		var parameters []string
		for _, p := range l.Parameters {
			parameters = append(parameters, p.Name)
		}
		rows = append(rows, []string{code(l.Name + "(" + strings.Join(parameters, ", ") + ")"), code(densitySuffix(l)), has(l.Name + "_lcdf"), has(l.Name + drawSuffix)})
	}
	slices.SortFunc(rows, slices.Compare)
	text := "\n## Distributions\n\nEach argument of a univariate distribution may be a number, a vector or a flat array. Truncation needs the cdfs,\n" +
		"which are `_cdf`, `_lcdf` and `_lccdf`. Draws (`_rng`) are for [chains of your own](chains.md).\n" + table("Univariate | Density | Cdfs | Draws", rows)
	rows = nil
	for _, name := range slices.Sorted(maps.Keys(library)) {
		if stem, suffix := splitDensity(name); suffix != "" {
			rows = append(rows, []string{code(stem), code(suffix), has(stem + drawSuffix)})
		}
	}
	return text + table("Other | Density | Draws", rows)
}

func splitDensity(name string) (stem, suffix string) {
	for _, suffix := range []string{"_lpdf", "_lpmf"} {
		if stem, ok := strings.CutSuffix(name, suffix); ok {
			return stem, suffix
		}
	}
	return name, ""
}

func functionsSection() string {
	groups := map[string][]string{}
	for _, f := range scalar.All() {
		groups[f.Group] = append(groups[f.Group], code(f.Name)+map[bool]string{true: "†"}[f.Build == nil])
	}
	numbers := groupRows(groups)
	clear(groups)
	for name, forms := range library {
		_, density := splitDensity(name)
		for _, f := range forms {
			if density == "" && !strings.HasSuffix(name, drawSuffix) && (scalars[name] == nil || f.group != scalars[name][0].Group) {
				groups[f.group] = append(groups[f.group], code(name))
			}
		}
	}
	for name := range higherOrder {
		groups[library["target"][0].group] = append(groups[library["target"][0].group], code(name))
	}
	return "\n## Functions\n\nFunctions of numbers act on each element of a container. In a density, those marked † take data only.\n" +
		table("Of numbers | Names", numbers) + table("Of containers | Names", groupRows(groups)) +
		"\n`sort_indices_asc`, `sort_indices_desc` and the levels of `quantile` take data only.\n"
}

func groupRows(groups map[string][]string) (rows [][]string) {
	for _, heading := range slices.Sorted(maps.Keys(groups)) {
		rows = append(rows, []string{heading, strings.Join(slices.Compact(slices.Sorted(slices.Values(groups[heading]))), " ")})
	}
	return rows
}

func refusedSection() string {
	var rows [][]string
	for _, u := range unsupported {
		rows = append(rows, []string{code(strings.Fields(u.patterns)...), u.reason})
	}
	return "\n## Refused functions\n\nA `*` stands for any text, and a `?` for one letter. The names that are listed above are supported.\n" + table("Names | Because", rows)
}

func TestEachOfStansFunctionsIsSupportedOrHasAReason(t *testing.T) {
	supported := builtinNames()
	for name := range strings.FieldsSeq(readFile(t, "testdata/names.txt")) {
		if !slices.Contains(supported, name) && higherOrder[name] == nil && whyUnsupported(name) == "" {
			t.Errorf("%s is neither supported nor refused with a reason", name)
		}
	}
}
