package stan

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// A Written is a log density as Stan would compute it, in float64, with the source of each operation.
type Written struct {
	*trace.Written
	place    func(offset int) syntax.Place
	main     string         // the program's own file
	declared map[int]string // the parameter that is transformed at an offset
}

// These are the origins of the logarithm that is taken of a density, and of the sum that is the target.
const ofDensity, ofTarget = -1, -2

// A Lapse is a failure of float64.
type Lapse struct {
	Place syntax.Place
	// Where is the place in words, and Account says what happens there.
	Where, Account, Remedy string
	// InTransform means that a parameter has rounded to its bound, as each does far enough out.
	InTransform bool
}

// fragile are the operations that fail in float64 on ordinary arguments, however well they are
// written. If another does, such as a distribution, the fault may be ours and not the program's.
var fragile = strings.Fields("+ - * / ^ .* ./ .^ exp exp2 expm1 pow square inv inv_square sinh cosh tgamma prod sum dot_self dot_product")

// Explain says why the log density is not finite at a point, if that is due to the program.
func (w *Written) Explain(point []float64) (Lapse, bool) {
	links, broken := w.Blame(point)
	if len(links) == 0 {
		return Lapse{}, false
	}
	words := make([]string, len(links))
	for i, link := range links {
		words[i] = w.word(link)
	}
	first, last := links[broken], links[len(links)-1]
	name, inTransform := w.declared[last.Origin]
	if last.Origin < 0 || first.Origin == ofTarget || broken == len(links)-1 && !inTransform && !slices.Contains(fragile, strings.TrimPrefix(words[broken], "1")) {
		return Lapse{}, false
	}

	remedy, mended := stableForm(words, broken)
	if links[mended].Origin < 0 {
		mended = len(links) - 1
	}
	l := Lapse{Place: w.place(links[mended].Origin), InTransform: inTransform, Remedy: remedy}
	l.Where = w.describe(l.Place)
	cause := strings.TrimPrefix(words[len(words)-1], "1")
	if inTransform {
		cause = name
		l.Remedy = fmt.Sprintf("give %s a prior that keeps it from its bounds, or declare its unconstrained form and write the density in that", name)
	} else if !isWord(cause) {
		cause = `"` + cause + `"`
	}
	if where := w.describe(w.place(last.Origin)); where != l.Where {
		cause += " (" + where + ")"
	}
	switch l.Account = fmt.Sprintf("in float64, %s %s", cause, outcomeOf(last.Value)); {
	case links[0].Origin == ofDensity, first.Origin == ofDensity:
		l.Account += ", and the density is lost"
	case broken < len(links)-1:
		l.Account += fmt.Sprintf(", so %s gives %v", w.place(first.Origin).Token, first.Value)
	}
	return l, true
}

// Culprit names the operation at which the log density stops being finite at a point, or is empty.
func (w *Written) Culprit(point []float64) string {
	links, broken := w.Blame(point)
	if len(links) == 0 || links[broken].Origin < 0 {
		return ""
	}
	place := w.place(links[broken].Origin)
	return fmt.Sprintf("%q at %s gives %v", place.Token, w.describe(place), links[broken].Value)
}

var (
	isWord       = regexp.MustCompile(`^\w`).MatchString
	densityNames = regexp.MustCompile(`_lu?p[dm]f$`)
)

// word names an operation for [stableForms].
func (w *Written) word(link trace.Link) string {
	switch link.Origin {
	case ofDensity:
		return "density"
	case ofTarget:
		return "target"
	}
	token := densityNames.ReplaceAllString(w.place(link.Origin).Token, "")
	if link.AddsOne && !isWord(token) {
		return "1" + token
	}
	return token
}

func (w *Written) describe(p syntax.Place) string {
	if p.File != w.main {
		return fmt.Sprintf("%v of %q", p, p.File)
	}
	return p.String()
}

func outcomeOf(x float64) string {
	switch {
	case math.IsNaN(x):
		return "gives NaN"
	case math.IsInf(x, 0):
		return "overflows"
	}
	return fmt.Sprintf("rounds to %g", math.Abs(x))
}
