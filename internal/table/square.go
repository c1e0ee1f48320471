// Package table reads tables of numbers as people and spreadsheets save them.
package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// MaxBytes is the size limit of a square matrix.
const MaxBytes = 64 << 20

// ReadSquare reads a matrix with a row and a column for each name. It may be
// JSON rows, or a table with titles, headings and row labels. Where the
// headings or labels are the names, the matrix is put in their order.
func ReadSquare(r io.Reader, names []string) ([][]float64, error) {
	text, err := ReadText(r, MaxBytes)
	if err != nil {
		return nil, err
	}
	if jsonStart.MatchString(text) {
		return readJSON([]byte(text))
	}

	rows, _, err := split(text)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, row.isComment)
	if err := settleDecimalMark(rows); err != nil {
		return nil, err
	}
	n := len(names)
	first := slices.IndexFunc(rows, func(r row) bool { return r.isData() })
	if first < 0 {
		return nil, fmt.Errorf("the file holds no row of numbers")
	}
	var headings, labels []string
	if len(rows) == first+n+1 && rows[first].isCounting(n) { // headings 0, 1, … or 1, 2, …
		first++
	} else if first > 0 {
		headings = rows[first-1].lastCells(n)
	}
	if rows = withoutMargin(rows[first:]); len(rows) != n {
		for _, r := range rows {
			if !r.isData() {
				return nil, fmt.Errorf("line %d is not a row of numbers", r.line)
			}
		}
		return nil, fmt.Errorf("the matrix has %s, but the model has %s", fault.Count(len(rows), "row"), fault.Count(n, "parameter"))
	}

	labelled := slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) == n+1 }) && hasLabels(rows)
	matrix := make([][]float64, n)
	for i, r := range rows {
		if labelled {
			labels, r.cells = append(labels, r.cells[0]), r.cells[1:]
		}
		if matrix[i], err = r.numbers(n); err != nil {
			return nil, err
		}
	}
	return reorder(matrix, names, labels, headings)
}

var jsonStart = regexp.MustCompile(`(?m)^\s*\[\s*\[`)

func readJSON(data []byte) ([][]float64, error) {
	var cells [][]any
	if err := json.Unmarshal(data, &cells); err != nil {
		if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:broken.Offset], []byte("\n")), err)
		}
		return nil, fmt.Errorf("this is not a JSON list of rows: %w", err)
	}
	matrix := make([][]float64, len(cells))
	for i := range cells {
		for j, cell := range cells[i] {
			x, ok := row{}.number(fmt.Sprint(cell))
			if !ok {
				text, _ := json.Marshal(cell)
				return nil, fmt.Errorf("row %d, column %d: %.40s is not a number", i+1, j+1, text)
			}
			matrix[i] = append(matrix[i], x)
		}
	}
	return matrix, nil
}

// hasLabels reports whether the first column names or counts the rows.
func hasLabels(rows []row) bool {
	var column row
	for _, r := range rows {
		column.cells = append(column.cells, r.cells[0])
	}
	return column.isCounting(len(rows)) || !slices.ContainsFunc(column.cells, column.isNumber)
}

// reorder matches rows and columns to the names. One set of names serves for both.
func reorder(matrix [][]float64, names, labels, headings []string) ([][]float64, error) {
	rowOrder, err := positions(names, labels)
	if err != nil {
		return nil, err
	}
	columnOrder, err := positions(names, headings)
	switch {
	case err != nil:
		return nil, err
	case rowOrder == nil && columnOrder == nil:
		return matrix, nil
	case rowOrder == nil:
		rowOrder = columnOrder
	case columnOrder == nil:
		columnOrder = rowOrder
	}
	ordered := make([][]float64, len(names))
	for i, row := range rowOrder {
		for _, column := range columnOrder {
			ordered[i] = append(ordered[i], matrix[row][column])
		}
	}
	return ordered, nil
}

// positions finds each name among the labels. Labels that mention no name, such
// as V1 and V2, say nothing of the order, and give nil.
func positions(names, labels []string) ([]int, error) {
	// R turns x[1] into x.1. and Stan's output into x.1
	simple := strings.NewReplacer("[", "", "]", "", ".", "", " ", "")
	var found []int
	var missing []string
	for _, name := range names {
		i := slices.Index(labels, name)
		if i < 0 {
			i = slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(simple.Replace(label), simple.Replace(name)) })
		}
		if i < 0 || slices.Contains(found, i) {
			missing = append(missing, name)
		} else {
			found = append(found, i)
		}
	}
	if found != nil && missing != nil {
		return nil, fmt.Errorf("the headings name some parameters, but not %s", missing[0])
	}
	return found, nil
}
