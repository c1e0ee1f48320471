package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/stability"
)

// requirements are what --require can ask. An undecided answer meets none.
var requirements = map[string]func(stability.Result) bool{
	"geometric": func(r stability.Result) bool { return r.Ergodicity == stability.Geometric },
	"ergodic": func(r stability.Result) bool {
		return r.Ergodicity == stability.Geometric || r.Ergodicity == stability.Subgeometric
	},
	"proper":     func(r stability.Result) bool { return r.Proper != nil && *r.Proper },
	"no-serious": func(r stability.Result) bool { return r.Serious != nil && !*r.Serious },
}

func analyzeCommand() *cobra.Command {
	var required []string
	choices := slices.Sorted(maps.Keys(requirements))
	j := newJob(&cobra.Command{
		Use:   "analyze [MODEL] [CHANGED MODEL]",
		Short: "Say whether the chain comes back from the tails, how fast, and where not",
		Example: `  fluidlim analyze weibull-mixture --set delta=0.3
  fluidlim analyze --pdf='(1 + x^2) * exp(-x^2 - y^2)' --proposal student-t --df 3
  fluidlim analyze --logpdf='-dot_self(x)/2' --dim 20 --require geometric
  fluidlim analyze model.stan changed.stan --data data.json --require no-serious`,
	}, func(ctx context.Context, j *job) error {
		for _, name := range required {
			if requirements[name] == nil {
				return fault.Inputf("--require takes %s, not %.40q%s", strings.Join(choices, ", "), name, fault.Suggest(name, choices))
			}
		}
		analyze := j.analyze
		if j.second != nil {
			analyze = j.compare
		}
		result, err := analyze(ctx)
		for _, name := range required {
			err = cmp.Or(err, require(name, result))
		}
		return err
	})
	j.analyzes = true
	j.settings.Lambda = 0.5
	j.Flags().StringSliceVar(&required, "require", nil, "exit with status 3 unless the chain is this: "+strings.Join(choices, ", "))
	j.Flags().Var(&positive{&j.settings.Lambda}, "lambda", "the radius, below 1, that stable limits must reach")
	j.Flags().Var(&count[int64]{&j.settings.Budget}, "budget", "stop after so many evaluations of the density, with what is settled by then")
	j.Flags().String("out", "", "write the drift along the slowest direction, by radius, to this CSV `file`")
	j.Flags().String("report", "", "write the analysis, with pictures, to this HTML `file`")
	j.complete("require", choices)
	return j.withSharedFlags()
}

func (j *job) analyze(ctx context.Context) (stability.Result, error) {
	var result fluidlim.Analysis
	err := j.withTable([]string{"radius", "speed", "acceptance"}, func(out *csvFile) (err error) {
		result, err = j.analyzeAndReport(ctx)
		for _, rung := range result.Measured.Ladder {
			err = cmp.Or(err, out.write("", rung.Radius, float64(rung.Speed), rung.Acceptance))
		}
		return err
	})
	if err != nil {
		return result.Result, err
	}
	return result.Result, j.show(result.Header, result, func(p *page) {
		if describeAnalysis(p, result.Result); result.Budget.Limit.Known() {
			p.row("Budget", "%d of %.0f evaluations were used", result.Budget.Used, result.Budget.Limit)
		}
	})
}

func require(name string, r stability.Result) error {
	switch {
	case requirements[name](r):
		return nil
	case name == "proper" && r.Proper == nil, name == "no-serious" && r.Serious == nil:
		return fmt.Errorf("%w: %s is undecided", errUnmet, name)
	case (name == "proper" || name == "no-serious") && len(r.Findings) > 0:
		return fmt.Errorf("%w: there is a serious finding (%s), and %s was required", errUnmet, r.Findings[0].Kind, name)
	}
	return fmt.Errorf("%w: the verdict is %s, and %s was required", errUnmet, r.Ergodicity, name)
}
