package specimen

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/stability"
)

var (
	targets = flag.Int("targets", 0, "how many specimens to make; 0 takes a small one of each family")
	first   = flag.Int("first", 0, "the number of the first")
	seed    = flag.Uint64("seed", 1, "the seed of the specimens, and of their analyses")
	only    = flag.String("family", "", "keep only these families, separated by commas")
)

type grade int

const (
	right grade = iota
	inconclusive
	wrong
)

// gradeOf is wrong if any claim is false, and right only if none is missing.
func gradeOf(got stability.Result, want Answer) grade {
	decided, beta := got.Ergodicity != stability.Inconclusive, float64(got.Beta)
	betaAgrees := want.AnyBeta || math.Abs(beta-want.Beta) <= 0.05 || math.IsNaN(beta) && math.IsNaN(want.Beta)
	switch {
	case got.Proper != nil && *got.Proper != want.Proper, decided && got.Ergodicity != want.Ergodicity, !betaAgrees && (decided || got.Beta.Known()):
		return wrong
	case !decided || got.Proper == nil:
		return inconclusive
	}
	return right
}

type outcome struct {
	family  string
	grade   grade
	seconds float64
}

// chosen lists the numbers of the specimens that the flags ask for.
func chosen() (numbers []int) {
	for i := range cmp.Or(*targets, len(families)) {
		n := *first + i
		for *targets == 0 && New(*seed, n).Formula.Dim > 3 {
			n += len(families)
		}
		if *only == "" || slices.Contains(strings.Split(*only, ","), families[n%len(families)].name) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func TestVerdicts(t *testing.T) {
	numbers := chosen()
	outcomes, err := parallel.Map(t.Context(), runtime.GOMAXPROCS(0), len(numbers), func(i int) (outcome, error) {
		s, began := New(*seed, numbers[i]), time.Now()
		m, err := s.Formula.Compile()
		if err != nil {
			return outcome{}, fmt.Errorf("%d, %v: %w", numbers[i], s, err)
		}
		got, err := fluidlim.Analyze(t.Context(), fluidlim.Problem{Model: m, Sampler: s.Sampler}, fluidlim.Settings{Seed: *seed, Threads: 1})
		o := outcome{s.Family, gradeOf(got.Result, s.Answer), time.Since(began).Seconds()}
		if err != nil {
			o.grade, got.Reasons = wrong, []string{err.Error()}
		}
		if o.grade != right {
			report := map[grade]func(string, ...any){inconclusive: t.Logf, wrong: t.Errorf}[o.grade]
			report("%d, %v\nwant %s, β %.3g, proper %t; got %s, β %.3g ± %.2g, proper %s, in %.1f s: %q", numbers[i], s, s.Ergodicity, s.Beta, s.Proper,
				got.Ergodicity, got.Beta, got.BetaError, orUndecided(got.Proper), o.seconds, got.Reasons)
		}
		return o, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if testing.Verbose() {
		tabulate(outcomes)
	}
	if count := tally(outcomes); 100*count[right] < 95*len(outcomes) {
		t.Errorf("only %d of %d are right", count[right], len(outcomes))
	}
}

func orUndecided(b *bool) string {
	if b == nil {
		return "undecided"
	}
	return fmt.Sprint(*b)
}

func tally(outcomes []outcome) (count [3]int) {
	for _, o := range outcomes {
		count[o.grade]++
	}
	return count
}

func tabulate(outcomes []outcome) {
	slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.seconds, b.seconds) })
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "family\tright\tinconclusive\twrong\tmedian s\tlongest s")
	row := func(name string, members []outcome) {
		if count := tally(members); len(members) > 0 {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%.2f\t%.1f\n", name, count[right], count[inconclusive], count[wrong], members[len(members)/2].seconds, members[len(members)-1].seconds)
		}
	}
	for _, f := range families {
		row(f.name, slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.family != f.name }))
	}
	row("all", outcomes)
	table.Flush()
}

func TestNoVerdictMakesUpHalf(t *testing.T) {
	const specimens = 500
	count, widest := map[stability.Ergodicity]int{}, 0
	for n := range specimens {
		s := New(*seed, n)
		count[s.Ergodicity]++
		widest = max(widest, s.Formula.Dim)
	}
	t.Log(count)
	for verdict, n := range count {
		if 2*n > specimens || widest < 50 {
			t.Errorf("%d are %s, and the largest dimension is %d", n, verdict, widest)
		}
	}
}
