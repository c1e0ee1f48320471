package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

// loadPair loads the first model, and the second into a job of its own with the same flags.
func (j *job) loadPair(names []string) error {
	for _, flag := range []string{"logpdf", "pdf", "exec", "exec-timeout", "out", "report"} {
		if j.Flags().Changed(flag) {
			return fault.Inputf("--%s does not go with two models (%.60q and %.60q); put a formula or a list in quotes", flag, names[0], names[1])
		}
	}
	j.second = new(*j)
	var skipped [2][]string
	for i, side := range []*job{j, j.second} {
		if !isFile(names[i]) && isFile(names[1-i]) {
			side.program.Data, side.program.IncludePaths = nil, nil
		}
		var err error
		if skipped[i], err = side.loadSkipping(names[i]); err != nil {
			return fmt.Errorf("model %c: %w", 'A'+i, err)
		}
	}
	for _, name := range skipped[0] {
		if slices.Contains(skipped[1], name) {
			return fault.Inputf("cannot set %.40q: neither model has such a variable", name)
		}
	}
	if err := j.loadSampler(); err != nil {
		return fmt.Errorf("model A: %w", err)
	}
	if s := j.problem.Sampler; j.fits != nil {
		j.second.problem.Sampler = sampler.Settings{Name: s.Name, MaxDepth: s.MaxDepth, Leapfrogs: s.Leapfrogs, AutoScale: true}
		j.note("the fit is taken to be of model A; model B gets the same sampler, after a warm-up of its own")
	} else if err := j.second.loadSampler(); err != nil {
		return fmt.Errorf("model B: %w", err)
	}
	return nil
}

// loadSkipping loads a model without the names of --set that it does not have, and returns those.
func (j *job) loadSkipping(name string) (skipped []string, err error) {
	for {
		j.problem.Model, err = j.loadModel([]string{name})
		unknown, ok := errors.AsType[*model.UnknownNameError](err)
		if !ok || slices.Contains(skipped, unknown.Name) {
			return skipped, err
		}
		skipped = append(skipped, unknown.Name)
		j.set = slices.DeleteFunc(slices.Clone(j.set), func(binding string) bool {
			bound, _, _ := strings.Cut(binding, "=")
			return strings.TrimSpace(bound) == unknown.Name
		})
	}
}

// compare shows two models side by side, and returns the result for the second.
func (j *job) compare(ctx context.Context) (stability.Result, error) {
	c, err := fluidlim.Compare(ctx, j.problem, j.second.problem, j.settings)
	if j.progress.clear(); err != nil {
		return stability.Result{}, err
	}
	return c.B.Result, show(j.OutOrStdout(), j.json, c, func(p *page) {
		p.rows("A", shorten(j.title, 70), c.A.Sampler)
		p.rows("B", shorten(j.second.title, 70), c.B.Sampler)
		p.blank()
		describeComparison(p, c)
	})
}

func describeComparison(p *page, c fluidlim.Comparison) {
	sides := []fluidlim.Analysis{c.A, c.B}
	both := func(label string, cell func(fluidlim.Analysis) string) {
		left := cell(c.A)
		p.row(label, "%s%s%s", left, strings.Repeat(" ", max(24-utf8.RuneCountInString(left), 1)), cell(c.B))
	}
	p.row("", "%-24s%s", "A", "B")
	both("Verdict", func(a fluidlim.Analysis) string { return string(a.Ergodicity) })
	both("Exponent", func(a fluidlim.Analysis) string {
		if !a.Beta.Known() {
			return "none"
		}
		return "β = " + formatBeta(a.Result)
	})
	both("Proper", func(a fluidlim.Analysis) string { return yesOrNo(a.Proper) })
	both("Serious", func(a fluidlim.Analysis) string { return yesOrNo(a.Serious) })

	if p.blank(); len(c.Changes) == 0 {
		p.row("Findings", "none in either")
	}
	for _, change := range c.Changes {
		p.row(capitalised(string(change.Outcome)), "%s", change.Kind)
		for i, f := range []*stability.Finding{change.A, change.B} {
			label := fmt.Sprintf("  in %c", 'A'+i)
			if f == nil {
				p.row(label, "not found")
				continue
			}
			if p.row(label, "%s: %s", gravity(sides[i].Result, *f), f.Where); f.Serious {
				describeApproach(p, "  the fit", *f)
			}
		}
		if change.B != nil && change.B.Serious {
			p.row("  evidence", "%s", change.B.Evidence)
			p.row("  remedy", "%s", change.B.Remedy)
		}
	}
	for i, a := range sides {
		if a.Ergodicity == stability.Inconclusive || a.Budget.Exhausted {
			p.rows(fmt.Sprintf("Open in %c", 'A'+i), nameCoordinates(a.Parameters, a.Reasons...)...)
		}
	}
}

func yesOrNo(answer *bool) string {
	switch {
	case answer == nil:
		return "undecided"
	case *answer:
		return "yes"
	}
	return "no"
}
