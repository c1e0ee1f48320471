package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
)

const regression = `
data { int N; vector[N] x; vector[N] y; array[N] int<lower=1, upper=20> group; }
parameters { vector[20] a; real b; real<lower=0> s; }
model { %s }`

// likelihoods are one model, written in three ways.
var likelihoods = map[string]string{
	"vectorised":  "y ~ normal(a[group] + b * x, s);",
	"loop":        "for (n in 1:N) y[n] ~ normal(a[group[n]] + b * x[n], s);",
	"accumulator": "real lp = 0; for (n in 1:N) { real mu = a[group[n]]; mu += b * x[n]; lp = lp + normal_lpdf(y[n] | mu, s); } target += lp;",
}

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// regressionTable also returns the log density where every coordinate is 0.
func regressionTable(t testing.TB, rows int) (path string, logDensity float64) {
	var table strings.Builder
	table.WriteString("x,y,group\n")
	random := rand.New(rand.NewPCG(3, 4))
	for range rows {
		y := math.Round(1000*random.NormFloat64()) / 1000
		fmt.Fprintf(&table, "%.3f,%.3f,%d\n", random.NormFloat64(), y, 1+random.IntN(20))
		logDensity -= (y*y + math.Log(2*math.Pi)) / 2
	}
	return writeFile(t, filepath.Join(t.TempDir(), "rows.csv"), table.String()), logDensity
}

func TestLoopsOverRowsStayArrays(t *testing.T) {
	table, want := regressionTable(t, 5000)
	for name, likelihood := range likelihoods {
		m := compileStan(t, Stan{Source: fmt.Sprintf(regression, likelihood), Data: []string{table}})
		if got, _ := m.LogDensity(NewPoint(make([]float64, m.Dim())...)); !near(got, want, 1e-12) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		if nodes := len(graph.Order(m.logDensity)); nodes > 50 {
			t.Errorf("%s: the graph has %d nodes", name, nodes)
		}
	}
}

// BenchmarkRows goes from a table on disk to the first gradient.
func BenchmarkRows(b *testing.B) {
	for rows := 1000; rows <= 1_000_000; rows *= 10 {
		table, _ := regressionTable(b, rows)
		for _, name := range []string{"vectorised", "loop"} {
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				for b.Loop() {
					if err := firstGradient(Stan{Source: fmt.Sprintf(regression, likelihoods[name]), Data: []string{table}}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
