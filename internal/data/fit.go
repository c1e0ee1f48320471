package data

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A Fit is the sampler that a run of CmdStan used after its warm-up.
type Fit struct {
	Algorithm string // hmc
	Engine    string // nuts or static
	Metric    string // unit_e, diag_e or dense_e
	Adapted   bool

	StepSize        float64
	StepSizeJitter  float64
	MaxDepth        int     // for nuts
	IntegrationTime float64 // for static

	// The inverse metric, a covariance of the unconstrained parameters. It is the identity if both are nil.
	Diagonal []float64
	Dense    [][]float64

	Columns []string // the model's own, such as theta.1
	Draws   Draws    // empty unless some were wanted
}

// An output is what CmdStan's CSV holds beside the draws.
type output struct {
	settings map[string]string
	columns  []string
	metric   [][]float64
	inMetric bool
	finished bool
	draws    *drawReader
}

// ReadFit reads the output CSV of one chain. It keeps the draws of the wanted cells, such as theta[2].
// If none is wanted it passes over the draws, of which there may then be any number.
func ReadFit(r io.Reader, wanted ...string) (Fit, error) {
	o := output{settings: map[string]string{}}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<16), maxFitLine)
	var badDraw error // which a file that is cut short explains better
	for number, kept := 1, 0; lines.Scan(); number++ {
		line := lines.Bytes()
		switch {
		case len(line) == 0:
		case line[0] == '#':
			if kept += len(line); kept > MaxBytes {
				return Fit{}, fault.Inputf("the comments are larger than the limit of %d MB", MaxBytes>>20)
			}
			if err := o.comment(strings.Trim(string(line), "#, \t")); err != nil {
				return Fit{}, fault.Inputf("line %d: %w", number, err)
			}
		case o.columns == nil:
			o.columns = strings.Split(strings.ReplaceAll(string(line), `"`, ""), ",")
			if o.settings["method"] != "sample" {
				return Fit{}, o.notSamples()
			}
			if len(wanted) > 0 {
				o.draws = newDrawReader(o.columns, wanted)
			}
		default:
			if o.inMetric = false; o.draws != nil && badDraw == nil {
				if err := o.draws.read(line); err != nil {
					badDraw = fault.Inputf("line %d: %w", number, err)
				}
			}
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return Fit{}, fault.Inputf("a line is longer than the limit of %d MB", maxFitLine>>20)
	} else if err != nil {
		return Fit{}, fault.Inputf("%w", err)
	}
	f, err := o.fit()
	if err = cmp.Or(err, badDraw); err != nil {
		return Fit{}, err
	}
	if o.draws != nil {
		f.Draws = o.draws.after(o.savedWarmUp())
	}
	return f, nil
}

const maxFitLine = 32 << 20

func (o *output) comment(text string) error {
	key, value, isSetting := strings.Cut(text, "=")
	key = strings.TrimSpace(key)
	switch {
	case isSetting:
		if _, again := o.settings[key]; again && (key == "method" || key == "Step size") {
			return errors.New("a second run starts here; give the file of one chain")
		}
		o.settings[key] = strings.TrimSpace(strings.TrimSuffix(value, "(Default)"))
	case strings.HasSuffix(text, "inverse mass matrix:"):
		o.inMetric = true
	case strings.HasPrefix(text, "Elapsed Time"):
		o.finished, o.inMetric = true, false
	case o.inMetric && text != "":
		var row []float64
		for cell := range strings.SplitSeq(text, ",") {
			x, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
			if err != nil || x-x != 0 {
				return fmt.Errorf("%.40q in the inverse metric is not a finite number; the file may be cut short", cell)
			}
			row = append(row, x)
		}
		o.metric = append(o.metric, row)
	}
	return nil
}

func (o *output) notSamples() error {
	switch method := o.settings["method"]; {
	case method != "":
		return fault.Inputf("this is the output of CmdStan's method %.40q, which has no step size or metric; give that of \"sample\"", method)
	case len(o.settings) == 0 && slices.Contains(o.columns, "lp__"):
		return fault.Inputf("the comment lines, which hold the step size and the metric, have been stripped; give the file as CmdStan wrote it")
	}
	return fault.Inputf("this is not an output CSV of CmdStan, which starts with comments such as \"# method = sample\"")
}

func (o *output) fit() (Fit, error) {
	s := o.settings
	f := Fit{Algorithm: s["algorithm"], Engine: s["engine"], Metric: s["metric"], Adapted: s["engaged"] == "1" || s["engaged"] == "true"}
	switch {
	case s["method"] != "sample":
		return Fit{}, o.notSamples()
	case !o.finished:
		return Fit{}, fault.Inputf("the file is cut short, or the run has not finished: CmdStan ends it with \"# Elapsed Time\"")
	case f.Algorithm != "hmc":
		return Fit{}, fault.Inputf("the run used the algorithm %.40q, which has no step size or metric", f.Algorithm)
	case s["Step size"] == "" && f.Adapted:
		return Fit{}, fault.Inputf("the comment \"# Step size\", which follows the warm-up, is missing")
	}
	f.Columns = slices.DeleteFunc(o.columns, func(name string) bool { return strings.HasSuffix(name, "__") })

	var err error
	positive := func(name, text string) float64 {
		x, _ := strconv.ParseFloat(text, 64)
		if !(x > 0 && x <= math.MaxFloat64) {
			err = fault.Inputf("%s is %.40q, not a positive number", name, text)
		}
		return x
	}
	f.StepSize = positive("the step size", cmp.Or(s["Step size"], s["stepsize"]))
	if jitter := s["stepsize_jitter"]; jitter != "" && jitter != "0" {
		f.StepSizeJitter = positive("stepsize_jitter", jitter)
	}
	switch f.Engine {
	case "nuts":
		if f.MaxDepth, _ = strconv.Atoi(s["max_depth"]); f.MaxDepth < 1 {
			err = fault.Inputf("max_depth is %.40q, not a positive whole number", s["max_depth"])
		}
	case "static":
		f.IntegrationTime = positive("int_time", s["int_time"])
	default:
		err = fault.Inputf("the engine is %.40q, not nuts or static", f.Engine)
	}
	if err = cmp.Or(err, o.setMetric(&f)); err != nil {
		return Fit{}, err
	}
	return f, nil
}

func (o *output) setMetric(f *Fit) error {
	m := o.metric
	var diagonal []float64
	switch file := o.settings["metric_file"]; {
	case f.Metric == "unit_e" || m == nil && !f.Adapted && o.settings["Step size"] == "" && file == "":
	case m == nil && !f.Adapted && file != "":
		return fault.Inputf("the run read its metric from %q, and its output does not repeat it", file)
	case m == nil:
		return fault.Inputf("the comments on the inverse mass matrix, which follow the step size, are missing")
	case f.Metric == "diag_e" && len(m) == 1:
		f.Diagonal, diagonal = m[0], m[0]
	case f.Metric == "dense_e" && !slices.ContainsFunc(m, func(row []float64) bool { return len(row) != len(m) }):
		for i := range m {
			for j := range i {
				// Six digits are written, so the two halves can round apart.
				if math.Abs(m[i][j]-m[j][i]) > 2e-5*math.Sqrt(m[i][i]*m[j][j]) {
					return fault.Inputf("the inverse metric is not symmetric in row %d, column %d", i+1, j+1)
				}
				m[j][i] = m[i][j]
			}
			diagonal = append(diagonal, m[i][i])
		}
		f.Dense = m
	default:
		return fault.Inputf("the inverse metric has %s, which do not form a metric of the kind %.40q", fault.Count(len(m), "row"), f.Metric)
	}
	if i := slices.IndexFunc(diagonal, func(x float64) bool { return x <= 0 }); i >= 0 {
		return fault.Inputf("element %d on the diagonal of the inverse metric is %v, not positive", i+1, diagonal[i])
	}
	return nil
}
