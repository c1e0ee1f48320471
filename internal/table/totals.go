package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

var summary = regexp.MustCompile(`^(?i:(grand |sub-?|overall )?totals?\b.*|.* total|(sum|summe|gesamt|somme|totale|totaal|all|overall|mean|average|avg|median|mittelwert)[:.]?)$`)

// label returns the column in which the row calls itself a total or an average, or -1. Only its first text counts.
func (r row) label() int {
	k := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" && cell[0] > '9' })
	if k >= 0 && len(r.cells[k]) < 40 && mayBeSummary(r.cells[k]) && summary.MatchString(r.cells[k]) {
		return k
	}
	return -1
}

// mayBeSummary spares most labels the regular expression.
func mayBeSummary(cell string) bool {
	return len(cell) >= 3 && (strings.Contains(cell, "ota") || strings.Contains(cell, "OTA") || len(cell) <= 11 && strings.ContainsRune("sgoam", rune(cell[0]|0x20)))
}

// cutTotals drops totals and averages below the table, which would pass for observations. A label alone
// is no proof, so the numbers must bear it out.
func (g *reading) cutTotals() error {
	end := len(g.rows)
	for end > 1 && g.rows[end-1].label() >= 0 {
		end--
	}
	if end == 1 && len(g.rows) > 0 && g.rows[0].label() >= 0 {
		return nil // every row has such a label
	}
	for _, r := range g.rows[end:] {
		if !slices.Contains(g.used, r.label()) && !g.summarizes(r, g.rows[:end]) {
			return fmt.Errorf("line %d is labelled %.40q, but is not the sum or mean of the rows above; delete the line, or change the label if it is data", r.line, r.cells[r.label()])
		}
	}
	if last := end - 1; end == len(g.rows) && last >= 3 && g.addsUp(g.rows[last], g.rows[:last]) {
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
	for i, r := range g.rows {
		if r.label() < 0 {
			continue
		}
		if i-start >= 2 && g.summarizes(r, g.rows[start:i]) {
			return fmt.Errorf("line %d, labelled %.40q, sums up the rows above it and is not an observation; delete the line", r.line, r.cells[r.label()])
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

// addsUp reports whether each cell of r that is in use is the sum of its column, and some sum has three terms.
func (g *reading) addsUp(r row, above []row) bool {
	most := 0
	for _, column := range g.used {
		x, ok := value(r.cell(column), g.mark)
		sum, terms := g.sum(above, column)
		if !ok || !(math.Abs(x-sum) <= 1e-9*math.Abs(sum)) {
			return false
		}
		most = max(most, terms)
	}
	return most >= 3
}
