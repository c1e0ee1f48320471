package data

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// outputOf returns what CmdStan 2.39 wrote for a ~ normal(0, 1); b ~ normal(a, 2), less the lines that match.
func outputOf(t testing.TB, name, without string) string {
	text, err := os.ReadFile("testdata/" + name + ".csv")
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`(?m)^(`+without+`).*\n`).ReplaceAllString(string(text), "")
}

const (
	nothing    = "none"
	adaptation = `# (Adaptation|Step size|Diagonal|\d)`
)

func TestFits(t *testing.T) {
	diagonal := Fit{Engine: "nuts", Metric: "diag_e", Adapted: true, StepSize: 0.8208, MaxDepth: 10, Diagonal: []float64{0.913057, 4.42937}}
	for text, want := range map[string]Fit{
		outputOf(t, "diagonal", nothing): diagonal,
		"\ufeff" + strings.NewReplacer("\r", "", "\n", "\r\n").Replace(outputOf(t, "diagonal", nothing)): diagonal,
		outputOf(t, "dense", nothing):                          {Engine: "nuts", Metric: "dense_e", Adapted: true, StepSize: 0.820638, MaxDepth: 7, Dense: [][]float64{{0.958345, 0.957544}, {0.957544, 4.95041}}},
		outputOf(t, "static", nothing):                         {Engine: "static", Metric: "unit_e", Adapted: true, StepSize: 1.17703, IntegrationTime: 1.5},
		outputOf(t, "unadapted", nothing):                      {Engine: "nuts", Metric: "diag_e", StepSize: 0.25, MaxDepth: 10, Diagonal: []float64{2, 3}},
		outputOf(t, "unadapted", adaptation+"|# +metric_file"): {Engine: "nuts", Metric: "diag_e", StepSize: 0.25, MaxDepth: 10},
	} {
		want.Algorithm, want.Columns = "hmc", []string{"a", "b"}
		if got, err := ReadFit(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestFaultsOfFits(t *testing.T) {
	whole := outputOf(t, "diagonal", nothing)
	for text, want := range map[string]string{
		outputOf(t, "optimize", nothing):          `method "optimize"`,
		outputOf(t, "variational", nothing):       `method "variational"`,
		outputOf(t, "fixed", nothing):             `algorithm "fixed_param"`,
		outputOf(t, "diagonal", "#"):              "stripped",
		outputOf(t, "diagonal", adaptation):       `"# Step size"`,
		outputOf(t, "unadapted", adaptation):      `from "m.json"`,
		outputOf(t, "dense", "# 0.957544"):        "has 1 row",
		whole[:strings.Index(whole, "4.42937")+3]: "cut short",
		whole[:strings.Index(whole, "max_depth")]: "cut short",
		whole + whole: "one chain",
		strings.Replace(whole, "4.42937", "nan", 1):  "not a finite number",
		strings.Replace(whole, "4.42937", "0", 1):    "element 2",
		strings.Replace(whole, "= 0.8208", "= 0", 1): "the step size",
		"x,y\n1,2\n": "not an output CSV",
		"":           "not an output CSV",
	} {
		if got, err := ReadFit(strings.NewReader(text)); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %+v, %v; want %q", got, err, want)
		}
	}
}

func FuzzReadFit(f *testing.F) {
	f.Add(outputOf(f, "dense", "#      "))
	f.Add(outputOf(f, "diagonal", nothing))
	f.Fuzz(func(t *testing.T, text string) {
		if fit, err := ReadFit(strings.NewReader(text)); err == nil && !(fit.StepSize > 0) {
			t.Fatalf("got %+v", fit)
		}
	})
}
