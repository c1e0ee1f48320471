// Package trace records a computation on single numbers, and rolls it up into arrays.
//
// A program runs once, with its loops, calls and indexing done on the spot. What
// depends on data alone is computed then, and each other operation is an entry on
// a [Tape]. [Tape.Build] turns the entries that one place in the program made
// into one array node, so a loop over rows stays a loop in the graph. Only a true
// recurrence is unrolled.
package trace

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/scalar"
)

// A Real is a number, or an entry of a tape in the payload of a NaN. The zero value is 0.
type Real uint64

const entryTag = 0xfff9 << 48

// Number returns x as a Real.
func Number(x float64) Real { return Real(math.Float64bits(x)) }

// IsNumber reports whether r is a plain number.
func (r Real) IsNumber() bool { return r>>48 != entryTag>>48 }

// Float returns a plain number, and NaN for an entry.
func (r Real) Float() float64 { return math.Float64frombits(uint64(r)) }

func (r Real) id() int32 { return int32(r) }

// A Tape is for one goroutine.
type Tape struct {
	// KeepExact records an operation on numbers whose result float64 would round, and keeps sums as they are grouped.
	KeepExact bool
	// Origin says where in the source the next entry comes from.
	Origin func() int

	entries []entry
	args    []Real
	sites   []site
	origins []int // of the sites
	sealed  bool  // see AsWritten
	siteIDs map[site]int32
	recent  [256]int32 // sites, plus 1, by the hash of their place
	place   uint64

	inputs  map[string]int    // lengths
	rounded map[int32]float64 // the values of the entries that KeepExact made
	folders map[*scalar.Function]*folder
}

// An entry's arguments end at end, and start where those of the entry before it end.
type entry struct{ site, end int32 }

// A site is one operation at one place in the program.
type site struct {
	place    uint64
	function *scalar.Function
	input    string
}

// New returns an empty tape.
func New() *Tape {
	return &Tape{Origin: func() int { return 0 }, siteIDs: map[site]int32{}, inputs: map[string]int{}, rounded: map[int32]float64{}, folders: map[*scalar.Function]*folder{}}
}

// Place identifies where in the program the next entries come from.
func (t *Tape) Place() uint64 { return t.place }

// At sets the place. Places decide how entries are batched, and never change a value.
func (t *Tape) At(place uint64) { t.place = place }

// Next moves on to a new stage within the place, for a routine that has several.
func (t *Tape) Next() { t.place = Mix(t.place, 1) }

// Mix combines two hashes.
func Mix(a, b uint64) uint64 {
	z := (a ^ a>>29 + b) * 0x9e3779b97f4a7c15
	return (z ^ z>>32) * 0xbf58476d1ce4e5b9
}

func (t *Tape) record(s site, args ...Real) Real {
	recent := &t.recent[(s.place>>56+uint64(len(args)))%uint64(len(t.recent))]
	id := *recent - 1
	if id < 0 || t.sites[id] != s {
		var known bool
		if id, known = t.siteIDs[s]; !known {
			id = int32(len(t.sites))
			t.sites, t.siteIDs[s] = append(t.sites, s), id
			t.origins = append(t.origins, t.Origin())
		}
		*recent = id + 1
	}
	t.args = extend(t.args, args...)
	t.entries = extend(t.entries, entry{id, int32(len(t.args))})
	return entryTag | Real(len(t.entries)-1)
}

// extend is append, but it doubles. A long tape would otherwise be copied five times over.
func extend[T any](list []T, more ...T) []T {
	if len(list)+len(more) > cap(list) {
		list = slices.Grow(list, len(list)+len(more))
	}
	return append(list, more...)
}

func (t *Tape) argsOf(id int32) []Real {
	start := int32(0)
	if id > 0 {
		start = t.entries[id-1].end
	}
	return t.args[start:t.entries[id].end]
}

func (t *Tape) functionOf(id int32) *scalar.Function { return t.sites[t.entries[id].site].function }

// Input adds an element to the graph input of that name.
func (t *Tape) Input(name string) Real {
	t.inputs[name]++
	return t.record(site{place: t.place, input: name}, Number(float64(t.inputs[name]-1)))
}

// InputLength is the number of elements that an input has so far.
func (t *Tape) InputLength(name string) int { return t.inputs[name] }

// Known returns the value of r, if that depends on no input.
func (t *Tape) Known(r Real) (float64, bool) {
	if r.IsNumber() {
		return r.Float(), true
	}
	if !t.KeepExact {
		return 0, false
	}
	x, ok := t.rounded[r.id()]
	return x, ok
}

// Apply returns f of the arguments, which must be numbers if f takes data only.
func (t *Tape) Apply(f *scalar.Function, args ...Real) Real {
	var buffer [6]float64
	values := buffer[:0]
	for _, arg := range args {
		x, ok := t.Known(arg)
		if !ok {
			return t.record(site{place: t.place, function: f}, args...)
		}
		values = append(values, x)
	}
	return t.constant(t.fold(f, values), f.Integer || f.Build == nil, f, args...)
}

// constant returns x, the rounded value of f(args).
func (t *Tape) constant(x float64, exact bool, f *scalar.Function, args ...Real) Real {
	if exact || !t.KeepExact {
		return Number(x)
	}
	r := t.record(site{place: t.place, function: f}, args...)
	t.rounded[r.id()] = x
	return r
}
