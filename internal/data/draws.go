package data

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// MaxDrawn is the most numbers that are kept from the draws of one file.
const MaxDrawn = 1 << 25

// Draws are those of one chain, after its warm-up.
type Draws struct {
	// Values has each wanted name that the file has a column for.
	Values    map[string][]float64
	Divergent []bool
}

var columnName = strings.NewReplacer("[", ".", ",", ".", "]", "", ".", ":")

// ColumnName is CmdStan's heading for a cell: theta.2.1 for theta[2,1], and pair:1 for pair.1.
func ColumnName(cell string) string { return columnName.Replace(cell) }

// A drawReader keeps some columns of the rows that it is given.
type drawReader struct {
	names   []string    // by column; empty if not wanted
	columns [][]float64 // likewise
	rows    int
	kept    int
}

const divergentColumn = "divergent__"

func newDrawReader(headings, wanted []string) *drawReader {
	byHeading := map[string]string{divergentColumn: divergentColumn}
	for _, name := range wanted {
		byHeading[ColumnName(name)] = name
	}
	r := &drawReader{columns: make([][]float64, len(headings))}
	for _, heading := range headings {
		r.names = append(r.names, byHeading[heading])
	}
	return r
}

func (r *drawReader) read(line []byte) error {
	if cells := bytes.Count(line, []byte(",")) + 1; cells != len(r.names) {
		return fmt.Errorf("the draw has %s, under %s", fault.Count(cells, "value"), fault.Count(len(r.names), "heading"))
	}
	i := -1
	for cell := range bytes.SplitSeq(line, []byte(",")) {
		if i++; r.names[i] == "" {
			continue
		}
		x, err := strconv.ParseFloat(string(bytes.TrimSpace(cell)), 64)
		if err != nil {
			return fmt.Errorf("%s is %.40q, not a number", r.names[i], cell)
		}
		r.columns[i], r.kept = append(r.columns[i], x), r.kept+1
	}
	if r.rows++; r.kept > MaxDrawn {
		return fmt.Errorf("the draws pass the limit of %d numbers; thin them", MaxDrawn)
	}
	return nil
}

// after returns the draws that follow so many rows.
func (r *drawReader) after(warmUp int) Draws {
	warmUp = max(min(warmUp, r.rows), 0)
	d := Draws{map[string][]float64{}, make([]bool, r.rows-warmUp)}
	for i, name := range r.names {
		if name == divergentColumn {
			for k, x := range r.columns[i][warmUp:] {
				d.Divergent[k] = x != 0
			}
		} else if name != "" && !slices.ContainsFunc(r.columns[i][warmUp:], func(x float64) bool { return x-x != 0 }) {
			d.Values[name] = r.columns[i][warmUp:]
		}
	}
	return d
}

// savedWarmUp is the number of rows that the warm-up wrote.
func (o *output) savedWarmUp() int {
	if saved := o.settings["save_warmup"]; saved != "1" && saved != "true" {
		return 0
	}
	steps, _ := strconv.Atoi(o.settings["num_warmup"])
	thin, _ := strconv.Atoi(o.settings["thin"])
	return (steps + max(thin, 1) - 1) / max(thin, 1)
}
