// Package specimen makes random targets and samplers whose verdicts are known, to test the analysis.
//
// A family gives a density of a few coordinates u, and its answer. That is padded
// with standard normal coordinates, and placed by u = B(x − s). The sampler moves
// with it, so the chain is the same one in other coordinates, and the answer stands.
package specimen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

// An Answer is the truth about a specimen.
type Answer struct {
	Ergodicity stability.Ergodicity
	// Beta is NaN where no power of the radius bounds the halving time. AnyBeta means that it is not judged.
	Beta    float64
	AnyBeta bool
	Proper  bool
}

// A Specimen is a problem and its answer.
type Specimen struct {
	Family  string
	Formula model.Formula
	Sampler sampler.Settings
	Answer

	description string
}

func (s Specimen) String() string { return s.description }

// A draft is a specimen in its own coordinates U, V and W, as it is being drawn.
type draft struct {
	*rand.Rand
	dim, padding int
	logPDF       string
	sampler      sampler.Settings
	step         float64
	// turning says whether the answer needs a rotation, or forbids one.
	turning turning
}

type turning int

const (
	mayTurn turning = iota
	mustTurn
	mustNotTurn
)

// New returns the specimen of that number, from a seed. The families take turns.
func New(seed uint64, number int) Specimen {
	f := families[number%len(families)]
	d := &draft{Rand: rand.New(rand.NewPCG(seed, uint64(number)))}
	switch share := d.Float64(); {
	case share < 0.08:
		d.padding = 21 + d.IntN(30)
	case share < 0.25:
		d.padding = 5 + d.IntN(16)
	case share < 0.65:
		d.padding = 1 + d.IntN(4)
	}
	s := Specimen{Family: f.name, Answer: f.draw(d)}
	d.place(&s)
	return s
}

// between is uniform, and around is uniform in the logarithm. Both have three digits.
func (d *draft) between(low, high float64) float64 { return short(low + (high-low)*d.Float64()) }
func (d *draft) around(low, high float64) float64 {
	return short(low * math.Pow(high/low, d.Float64()))
}

func short(x float64) float64 {
	unit := math.Pow(10, max(2-math.Floor(math.Log10(math.Abs(x))), 0))
	return math.Round(x*unit) / unit
}

func pick[T any](d *draft, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *draft) density(dim int, format string, args ...any) {
	d.dim, d.logPDF = dim, fmt.Sprintf(format, args...)
}

var coordinates = []string{"U", "V", "W"}

// sum adds a term for each of so many coordinates.
func sum(dim int, term func(u string) string) string {
	terms := make([]string, dim)
	for i := range terms {
		terms[i] = term(coordinates[i])
	}
	return "(" + strings.Join(terms, " + ") + ")"
}

// squares is |u|².
func squares(dim int) string { return sum(dim, func(u string) string { return u + "^2" }) }

// use picks a sampler, and a step of ordinary size for a target of unit width.
// Every such step is stable on the padding, and no trajectory makes a half turn there.
func (d *draft) use(names ...string) string {
	name, dim := pick(d, names...), float64(2+d.padding)
	d.sampler = sampler.Settings{Name: name}
	switch name {
	case "rwm":
		d.step = d.between(1, 2.4) / math.Sqrt(dim)
		d.sampler.Proposal = pick(d, "normal", "normal", "normal", "uniform")
	case "mwg":
		d.step = d.between(0.7, 2.4)
	case "hmc":
		d.step, d.sampler.Leapfrogs = d.between(0.15, 0.4), 2+d.IntN(5)
	case "nuts":
		d.step, d.sampler.MaxDepth = d.between(0.2, 0.5), pick(d, 5, 7, 10)
	default:
		d.step = d.between(0.5, 1) / math.Pow(dim, 1.0/6)
	}
	return name
}
