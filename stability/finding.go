package stability

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A Kind is a way in which a model or a sampler fails.
type Kind string

// The kinds. The first three are faults of the model, the last of the arithmetic, and the rest of the sampler.
const (
	Improper   Kind = "improper"   // infinite mass in this direction
	HeavyTail  Kind = "heavy-tail" // a polynomial tail
	Multimodal Kind = "multimodal" // modes between which the chain does not move
	SlowRidge  Kind = "slow-ridge" // slower along a ridge than elsewhere
	Frozen     Kind = "frozen"     // moves with probability below 0.05, and less further on
	Explosion  Kind = "explosion"  // leaves for infinity
	Trapped    Kind = "trapped"    // the radius never changes
	Rounding   Kind = "rounding"   // as written, the model gives ±∞ or NaN in float64
)

// A Finding is one thing that a user may need to act on.
type Finding struct {
	Kind Kind `json:"kind"`
	// Serious means that it matters in a run of ordinary length. Otherwise it is true of the far tail only.
	Serious bool `json:"serious"`
	// Where is in the model's own names.
	Where     string    `json:"where"`
	Direction []float64 `json:"direction"`
	// From is a point at which it sets in, and Radius is that point's distance from the origin.
	From   []float64    `json:"from"`
	Radius maybe.Number `json:"radius"`
	// Mass is the share of draws from the target that lie in the region.
	Mass     maybe.Number `json:"mass"`
	Evidence string       `json:"evidence"`
	Remedy   string       `json:"remedy"`
	// Tails, of a heavy-tail finding, has each parameter whose moments end.
	Tails []Tail `json:"tails,omitempty"`
	// Source, of a rounding finding, is the operation to change.
	Source *model.Place `json:"source,omitempty"`
	// Fit says how near a finished run came, if one was given.
	Fit *Approach `json:"fit,omitempty"`

	measured  bool // Mass is known
	bounds    []bound
	firstMode []float64 // of a multimodal finding, whose From is the second
}

// A Tail says that a parameter's moments exist below the order Exponent, and no others.
type Tail struct {
	Name     string  `json:"name"`
	Exponent float64 `json:"exponent"`
	// Transformed marks a transformed parameter. These come last.
	Transformed bool `json:"transformed"`
}

// A region is serious from these shares of the mass, or of Stan's default starts.
const seriousMass, seriousStarts = 1e-3, 1e-2

func (r *Result) add(f Finding) {
	if f.Radius = maybe.None(); f.From != nil {
		f.Radius = maybe.Number(floats.Norm(f.From, 2))
	}
	if !f.measured {
		f.Mass = maybe.None()
	}
	r.Findings = append(r.Findings, f)
}

// sortFindings puts the serious first. None is a clean bill only if there is a verdict.
func (r *Result) sortFindings() {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(rank[a.Serious], rank[b.Serious]) })
	if serious := len(r.Findings) > 0 && r.Findings[0].Serious; serious || r.Ergodicity != Inconclusive && r.Proper != nil && !r.unweighed {
		r.Serious = &serious
	}
}

// leading returns the coordinates that carry most of a direction, in the sampler's own units.
func (t *terrain) leading(direction []float64) []int {
	sizes, order := t.Scale.Sizes(), graph.Span(0, len(direction))
	weight := func(i int) float64 { return math.Abs(direction[i]) / sizes[i] }
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(weight(j), weight(i)) })
	top := weight(order[0])
	return slices.DeleteFunc(order, func(i int) bool { return weight(i) < 0.3*top })
}

// describe says how the parameters move along a direction, as in "tau falls and mu rises".
func (t *terrain) describe(direction []float64) string {
	const most = 4
	var clauses []string
	leading := t.leading(direction)
	for _, i := range leading[:min(len(leading), most)] {
		name, rises := t.nameOf(i), direction[i] > 0
		if k := t.quantities.Of[i]; k >= 0 { // under an upper bound the value falls as its coordinate rises
			moved := slices.Clone(t.Centre)
			moved[i] += math.Copysign(1, direction[i])
			before, after := t.quantities.At(t.Centre)[k], t.quantities.At(moved)[k]
			rises = after > before || after == before && rises
		}
		clauses = append(clauses, name+map[bool]string{true: " rises", false: " falls"}[rises])
	}
	if len(leading) > most {
		clauses = append(clauses, fmt.Sprintf("%d more move", len(leading)-most))
	}
	return sentence(clauses)
}

// nameOf is that of the parameter behind a coordinate.
func (t *terrain) nameOf(coordinate int) string {
	if k := t.quantities.Of[coordinate]; k >= 0 {
		return t.quantities.Names[k]
	}
	return t.chain.Model.Parameters()[coordinate]
}

func (t *terrain) namesOf(direction []float64) string {
	var names []string
	leading := t.leading(direction)
	for _, i := range leading[:min(len(leading), 4)] {
		names = append(names, t.nameOf(i))
	}
	return sentence(names)
}

// beyond describes the side of a point that is away from the bulk in one coordinate, as in "tau below 0.15".
func (t *terrain) beyond(point []float64, coordinate int) string {
	value, usual := point[coordinate], t.Centre[coordinate]
	if k := t.quantities.Of[coordinate]; k >= 0 {
		value, usual = t.quantities.At(point)[k], t.quantities.At(t.Centre)[k]
	}
	digits := int(min(max(2, 2+math.Log10(math.Abs(value/(value-usual)))), 8))
	return fmt.Sprintf("%s %s %s", t.nameOf(coordinate), map[bool]string{true: "above", false: "below"}[value > usual], toDigits(value, max(digits, 2)))
}

// toDigits rounds to so many significant digits, and writes 960 where %g has 9.6e+02.
func toDigits(x float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return fmt.Sprintf("%.*g", max(digits, 6), rounded)
}

func sentence(parts []string) string {
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

// share writes a count of draws as a part of the mass.
func share(count, draws int) string {
	if count == 0 {
		return fmt.Sprintf("none of %d draws from the target lay there", draws)
	}
	return fmt.Sprintf("about %s%% of the mass lies there (%d of %d draws)", toDigits(100*float64(count)/float64(draws), 2), count, draws)
}
