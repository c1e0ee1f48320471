package law

import (
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
)

var everyTape = flag.Bool("tape", false, "check every reference in wide arithmetic too")

// mismatch is the largest error, in units of what is allowed. A value has 2e-12 of its size, and a
// logarithm that may cross 0 also 1e-14 outright. A slope has 1e-10 of its size, and 1e-12 of the value
// for each relative change in its argument. Numbers like e^5000 come from exponents with an
// error of 1e-12, so far points have ten times as much.
func (c call) mismatch(got, want []float64) float64 {
	floor := 0.0
	if strings.Contains(c.name, "_lp") || slices.Contains([]string{"lgamma", "lbeta", "lchoose"}, c.name) {
		floor = 1e-14
	}
	allowed := []float64{2e-12*math.Abs(want[0]) + floor}
	if slices.Contains([]string{"gamma_lpdf", "beta_lpdf", "binomial_lpmf", "poisson_lpmf"}, c.name) {
		n := max(number(c.words[1]), 1) // as in Stan, terms of size n·log n cancel
		allowed[0] += 2 * graph.Epsilon * n * math.Log(n)
	}
	for _, word := range c.words {
		if size := math.Abs(number(word)); !isInt(word) && len(allowed) < len(got) {
			if size == 0 || word[0] >= 'E' {
				size = 1
			}
			allowed = append(allowed, 1e-10*math.Abs(want[len(allowed)])+(1e-12*math.Abs(want[0])+10*floor)/size)
		}
	}
	worst := 0.0
	for i, x := range got {
		if x != want[i] && (i == 0 || !math.IsInf(want[0], 0)) {
			worst = max(worst, math.Abs(x-want[i])/allowed[i])
		}
	}
	if c.isFar() {
		return worst / 10
	}
	return worst
}

func TestReference(t *testing.T) {
	text, err := os.ReadFile("testdata/reference.txt")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		_, rest, _ := strings.Cut(line, " ")
		left, right, _ := strings.Cut(rest, "=")
		c := parseCall(left)
		var want []float64
		for _, word := range strings.Fields(right) {
			want = append(want, number(word))
		}
		results := map[string][]float64{"kernels": c.onKernels()}
		if !c.isFar() {
			results["data"] = c.onData()
		}
		if !seen[c.name] && !strings.HasSuffix(c.name, "cdf") || strings.HasPrefix(c.name, "gamma_lccdf") || *everyTape {
			results["tape"] = c.onTape()
		}
		for way, got := range results {
			if excess := c.mismatch(got, want); !(excess <= 1) {
				t.Errorf("%son %s: %.2g\n%v, want\n%v", left, way, excess, got, want)
			}
		}
		seen[c.name] = true
	}
	for _, l := range All() {
		if !seen[l.Name+"_lpdf"] && !seen[l.Name+"_lpmf"] || l.LogCDF != nil && !(seen[l.Name+"_lcdf"] && seen[l.Name+"_lccdf"]) {
			t.Errorf("%s has no reference values", l.Name)
		}
	}
}
