package stan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A file testdata/NAME.cases is a Stan program in which a line "? statements" is
// one case, and "= expression" adds that value's digest to the target.
// NAME.jsonl has what CmdStan gives for each case, and names.txt its functions. To write those files anew:
//
//	go test ./internal/stan -run Regenerate -timeout 1h -cmdstan FOLDER
var (
	cmdstan = flag.String("cmdstan", "", "the folder of CmdStan 2.39, with which to regenerate the references")
	builds  = flag.String("builds", "", "a folder in which to keep CmdStan's programs between runs")
)

var suites = []string{"transforms", "containers", "algebra", "distributions", "language"}

type suite struct {
	lines []string
	cases []int // their lines
}

func readSuite(t *testing.T, name string) (s suite) {
	s.lines = strings.Split(readFile(t, filepath.Join("testdata", name+".cases")), "\n")
	for i, line := range s.lines {
		if strings.HasPrefix(line, "= ") || strings.HasPrefix(line, "? ") {
			s.cases = append(s.cases, i)
		}
	}
	return s
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// source writes the program, with each case's block passed through wrap.
func (s suite) source(wrap func(line int, block string) string) string {
	lines := append([]string{}, s.lines...)
	for _, i := range s.cases {
		body := lines[i][2:]
		if lines[i][0] == '=' {
			body = "target += digest(" + body + ");"
		}
		lines[i] = wrap(i, "{ "+body+" }")
	}
	return strings.Join(lines, "\n")
}

// A reference has the log density and then its gradient at each point, or nothing where Stan rejects.
type reference struct {
	Case   string
	Values [][]float64
}

// points lie in (−1.5, 1.5). The second mirrors the first, so that conditions go both ways.
func points(dimension int) [][]float64 {
	random := rand.New(rand.NewPCG(3, 4))
	first, second := make([]float64, dimension), make([]float64, dimension)
	for i := range first {
		first[i] = float64(random.IntN(3000)-1500) / 1024
		second[i] = -0.75 * first[i]
	}
	return [][]float64{first, second}
}

func TestRegenerate(t *testing.T) {
	if *cmdstan == "" {
		t.Skip("give -cmdstan to regenerate the references")
	}
	t.Run("names", func(t *testing.T) {
		out, err := exec.Command(filepath.Join(*cmdstan, "bin", "stanc"), "--dump-stan-math-signatures").Output()
		must(t, err)
		names := regexp.MustCompile(`(?m)^\w+`).FindAllString(string(out), -1)
		slices.Sort(names)
		must(t, os.WriteFile(filepath.Join("testdata", "names.txt"), []byte(strings.Join(slices.Compact(names), "\n")+"\n"), 0o600))
	})
	for _, name := range suites {
		t.Run(name, func(t *testing.T) {
			s, folder := readSuite(t, name), *builds
			if folder == "" {
				folder = t.TempDir()
			}
			program := filepath.Join(folder, name)
			source := s.source(func(line int, block string) string { return fmt.Sprintf("if (which == %d) %s", line, block) })
			buildWithCmdStan(t, program, strings.Replace(source, "transformed data {", "data { int which; } transformed data {", 1))
			var out bytes.Buffer
			encoder := json.NewEncoder(&out)
			encoder.SetEscapeHTML(false)
			at := points(countCoordinates(t, program))
			for _, line := range s.cases {
				r := reference{Case: s.lines[line]}
				for _, point := range at {
					values := logProb(t, program, line, point)
					if strings.HasSuffix(r.Case, "/* value only */") { // Stan only approximates the slope of log Φ
						values = values[:1]
					}
					r.Values = append(r.Values, values)
				}
				must(t, encoder.Encode(r))
			}
			must(t, os.WriteFile(filepath.Join("testdata", name+".jsonl"), out.Bytes(), 0o600))
		})
	}
}

func buildWithCmdStan(t *testing.T, program, source string) {
	if old, _ := os.ReadFile(program + ".stan"); string(old) != source {
		must(t, os.WriteFile(program+".stan", []byte(source), 0o600))
	}
	includes, err := filepath.Abs("testdata")
	must(t, err)
	build := exec.Command("make", "-C", *cmdstan, "O=0", "STANCFLAGS=--include-paths="+includes, program)
	build.Env = append(os.Environ(), "CPPFLAGS=", "CXXFLAGS=") // these may turn the slow optimiser on again
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// countCoordinates counts the rows of CmdStan's test of gradients.
func countCoordinates(t *testing.T, program string) (rows int) {
	must(t, os.WriteFile(program+".json", []byte(`{"which": -1}`), 0o600))
	out, _ := exec.Command(program, "diagnose", "init=0.5", "data", "file="+program+".json", "output", "file="+program+".csv").CombinedOutput()
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) == 5 && fields[0] == strconv.Itoa(rows) {
			rows++
		}
	}
	if rows == 0 {
		t.Fatalf("no coordinates in:\n%s", out)
	}
	return rows
}

func logProb(t *testing.T, program string, line int, point []float64) (values []float64) {
	input, err := json.Marshal(map[string]any{"which": line, "params_r": point})
	must(t, err)
	must(t, os.WriteFile(program+".json", input, 0o600))
	out, err := exec.Command(program, "log_prob", "unconstrained_params="+program+".json", "data", "file="+program+".json",
		"output", "file="+program+".csv", "sig_figs=17").CombinedOutput()
	if err != nil {
		t.Logf("line %d is rejected: %s", line+1, out[max(bytes.Index(out, []byte("Exception")), 0):])
		return nil
	}
	reader := csv.NewReader(strings.NewReader(readFile(t, program+".csv")))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	must(t, err)
	if rows[1][0] == "-inf" || strings.HasSuffix(rows[1][0], "nan") {
		return nil
	}
	for _, field := range rows[1] {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil || x-x != 0 {
			t.Logf("line %d has a gradient of %s, which is left out", line+1, field)
			return values[:min(len(values), 1)]
		}
		values = append(values, x)
	}
	return values
}
