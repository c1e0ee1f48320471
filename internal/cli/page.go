package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A page is text for people: labelled rows, wrapped to one screen's width.
type page struct {
	strings.Builder
	own        bool // it is about a user's own chain, which has no target and no proposals
	parameters []string
	said       [][2]string // each row's label and text, for a report
}

// acceptance labels the share of steps that move.
func (p *page) acceptance() string {
	if p.own {
		return "Moves"
	}
	return "Acceptance"
}

const labelWidth, pageWidth = 12, 100

func (p *page) blank() { p.WriteByte('\n') }

func (p *page) row(label, format string, args ...any) {
	p.said = append(p.said, [2]string{label, fmt.Sprintf(format, args...)})
	line := fmt.Sprintf("%-*s", labelWidth-1, label)
	for i, word := range strings.Split(fmt.Sprintf(format, args...), " ") {
		if i > 0 && utf8.RuneCountInString(line+word) >= pageWidth {
			p.WriteString(line + "\n")
			line = strings.Repeat(" ", labelWidth-1)
		}
		line += " " + word
	}
	p.WriteString(line + "\n")
}

// rows writes several lines under one label.
func (p *page) rows(label string, lines ...string) {
	for _, line := range lines {
		p.row(label, "%s", line)
		label = ""
	}
}

// shorten puts a user's text on one line of at most that many characters.
func shorten(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// radiusTo writes a power of r.
func radiusTo(exponent maybe.Number) string {
	return strings.TrimSuffix(fmt.Sprintf("r^%.4g", exponent), "^1")
}

func plain(numbers []maybe.Number) []float64 {
	values := make([]float64, len(numbers))
	for i, x := range numbers {
		values[i] = float64(x)
	}
	return values
}

// withError writes a value, and its standard error if it has one.
func withError(value float64, stdErr maybe.Number) string {
	if !stdErr.Known() {
		return fmt.Sprintf("%.6g", value)
	}
	return fmt.Sprintf("%.6g ± %.1g", value, stdErr)
}

// vectorWithError writes a vector, and the largest standard error of a coordinate.
func vectorWithError(values []float64, stdErrs []maybe.Number) string {
	var largest maybe.Number
	for _, x := range stdErrs {
		largest = max(largest, x)
	}
	if !largest.Known() {
		return model.FormatVector(values)
	}
	return fmt.Sprintf("%s ± %.1g", model.FormatVector(values), largest)
}
