package table

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

var summaries = []string{
	"total", "totals", "subtotal", "sub-total", "sum", "summe", "gesamt", "somme", "totale", "totaal", "all", "overall",
	"mean", "average", "avg", "median", "mittelwert", "count", "stdev", "std dev",
}

// label returns the column in which the row calls itself a total or an average, or -1. Only its first text counts.
func (r row) label() int {
	k := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" && cell[0] > '9' })
	if k < 0 {
		return -1
	}
	text := strings.TrimRight(strings.ToLower(r.cells[k]), ":.")
	if slices.Contains(summaries, text) || strings.HasPrefix(text, "total ") || strings.HasSuffix(text, " total") {
		return k
	}
	return -1
}

// cutTotals drops totals and averages below the table, which would pass for observations. A label alone
// is no proof, so the numbers must bear it out.
func (g *reading) cutTotals() error {
	labels, uses := map[int]string{}, map[string]int{} // a label that recurs may be a category
	for i, r := range g.rows {
		if k := r.label(); k >= 0 {
			labels[i] = r.cells[k]
			uses[r.cells[k]]++
		}
	}
	end := len(g.rows)
	for end > 1 && labels[end-1] != "" && uses[labels[end-1]] == 1 {
		end--
	}
	for _, r := range g.rows[end:] {
		if !slices.Contains(g.used, r.label()) && !g.summarizes(r, g.rows[:end]) {
			return fmt.Errorf("line %d is labelled %.40q, but is not the sum or mean of the rows above; delete the line, or change the label if it is data", r.line, r.cells[r.label()])
		}
	}
	if last := end - 1; end == len(g.rows) && last >= 3 && g.addsUp(g.rows[last], g.rows[:last], 3) {
		if g.afterEmptyRow(last) || g.rows[last].count(isFilled) < g.rows[last-1].count(isFilled) {
			end = last
		} else {
			g.note("the last row equals the sum of the others, and is read as data; delete it if it is a total", linesOf(g.rows[last:]))
		}
	}
	g.note("skipped totals or averages", linesOf(g.rows[end:]))
	g.rows = g.rows[:end]

	var labelled []int
	start := 0
	for _, i := range slices.Sorted(maps.Keys(labels)) {
		if i >= end {
			break
		}
		r, above := g.rows[i], g.rows[start:i]
		if g.addsUp(r, above, 2) || uses[labels[i]] == 1 && len(above) >= 2 && g.summarizes(r, above) {
			return fmt.Errorf("line %d, labelled %.40q, sums up the rows above it and is not an observation; delete the line", r.line, labels[i])
		}
		labelled, start = append(labelled, r.line), i+1
	}
	g.note("read rows as data although they are labelled like totals", labelled)
	return nil
}

// sum adds up a column, and counts the terms that are not zero.
func (g *reading) sum(rows []row, column int) (sum float64, terms int) {
	for _, r := range rows {
		if x, _ := value(r.cell(column), g.mark); x != 0 {
			sum, terms = sum+x, terms+1
		}
	}
	return sum, terms
}

// summarizes reports whether each number of r that is in use is the sum or the mean of its column, to the digits shown.
func (g *reading) summarizes(r row, above []row) bool {
	return !slices.ContainsFunc(g.used, func(column int) bool {
		x, ok := value(r.cell(column), g.mark)
		sum, _ := g.sum(above, column)
		_, decimals, _ := strings.Cut(r.cell(column), string(g.mark))
		tolerance := math.Pow10(-len(decimals))/2 + 1e-9*math.Abs(x)
		return ok && math.Abs(x-sum) > tolerance && math.Abs(x-sum/float64(len(above))) > tolerance
	})
}

// addsUp reports whether each cell of r that is in use is the sum of its column, and some sum has enough terms.
func (g *reading) addsUp(r row, above []row, least int) bool {
	most := 0
	for _, column := range g.used {
		x, ok := value(r.cell(column), g.mark)
		sum, terms := g.sum(above, column)
		if !ok || !(math.Abs(x-sum) <= 1e-9*math.Abs(sum)) {
			return false
		}
		most = max(most, terms)
	}
	return most >= least
}
