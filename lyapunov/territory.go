package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A territory is the places far out at which a chain's drift is read.
type territory struct {
	chain   *chain.Chain
	verdict stability.Result
	designs designs
	key     noise.Key
	// stride is the longest ordinary step, and top the radius to read at: 1e12 of them, if the model is sound so far.
	stride, top, stepCost float64
	whole                 []bool

	tracks []track
	// generic and special are the directions of the straight tracks.
	generic, special [][]float64
}

// A track gives a point at each radius: on a ray, a ridge or a face, or at some distance beside one.
type track struct {
	// A straight track has a direction, and an offset from it. Any other has a curve.
	direction, offset []float64
	curve             func(radius float64) (model.Point, bool)
	// beside is a kick across the track, to be multiplied by (radius/stride)^widening.
	beside   []float64
	widening float64
	// reach, if not 0, is the radius at which the curve ends.
	reach   float64
	generic bool
}

func newTerritory(ctx context.Context, c *chain.Chain, verdict stability.Result) (t *territory, err error) {
	t = &territory{chain: c, verdict: verdict, designs: newDesigns(c), key: c.Key("places"), stride: slices.Max(c.Sampler.Scale().Sizes()), stepCost: c.StepCost()}
	if t.top = 1e12 * t.stride; verdict.Measured.Radius > 0 {
		t.top = min(t.top, verdict.Measured.Radius)
	}
	if t.whole, err = ensemble.WholeCoordinates(ctx, c); err != nil {
		return nil, err
	}
	t.addRays()
	if c.Model.IsChain() {
		t.addFaces()
	} else if err := t.addRidges(ctx); err != nil {
		return nil, err
	}
	t.tracks = append(t.tracks, t.alongCreases(c.Model.Creases(mostCreases))...)
	return t, ctx.Err()
}

// at returns a track's point at a radius, as a state that the chain can take.
func (t *territory) at(k track, radius float64) (at model.Point, ok bool) {
	if k.curve == nil {
		at = model.NewPoint(sphere.Scaled(radius, k.direction)...)
	} else if at, ok = k.curve(radius); !ok {
		return at, false
	}
	if k.offset != nil {
		at = at.Plus(k.offset)
	}
	if k.beside != nil {
		at = at.Plus(sphere.Scaled(math.Pow(max(radius/t.stride, 1), k.widening), k.beside))
	}
	step := t.chain.Model.Step()
	if step == nil {
		return at, true
	}
	state := at.Float64s()
	for i, x := range state {
		if t.whole[i] {
			state[i] = math.Round(x)
		}
	}
	state = step.Clamp(state)
	return at.With(func(i int) (float64, bool) { return state[i], state[i] != at.At(i) }), floats.Norm(state, 2) > radius/4 || radius < 10*t.stride
}

// intoCone returns the unit vector of the chain's cone that a direction folds to, or nil.
func (t *territory) intoCone(direction []float64) []float64 {
	if step := t.chain.Model.Step(); step != nil {
		direction = step.Fold(direction)
		for i := range direction {
			if math.IsNaN(step.Side(i)) {
				direction[i] = 0
			}
		}
	}
	if !(floats.Norm(direction, 2) > 0) {
		return nil
	}
	return sphere.Unit(direction)
}

// addRays takes generic directions, the axes and diagonals, and each direction that the analysis names.
func (t *territory) addRays() {
	dim, count := t.chain.Dim(), 48
	if t.stepCost > 1000 {
		count = 12
	}
	for i := range count {
		direction := t.key.Derive(uint64(i)).Direction(dim)
		if dim == 2 {
			direction[1], direction[0] = math.Sincos(2 * math.Pi * (float64(i) + 1/math.E) / float64(count))
		}
		if direction = t.intoCone(direction); direction != nil {
			t.generic = sphere.AddNew(t.generic, direction, 1e-9)
		}
	}
	for _, direction := range t.generic {
		t.tracks = append(t.tracks, track{direction: direction, generic: true})
	}

	named := slices.Concat([][]float64{t.verdict.Slowest}, t.verdict.Fluid.Singular[:min(len(t.verdict.Fluid.Singular), 16)])
	for _, f := range t.verdict.Findings {
		named = append(named, f.Direction)
	}
	thin := len(named) // only these have layers beside them
	for i := range min(dim, count/3) {
		named = append(named, sphere.Axis(dim, i), sphere.Scaled(-1, sphere.Axis(dim, i)))
	}
	for _, sign := range []float64{1, -1} {
		named = append(named, slices.Repeat([]float64{sign}, dim))
	}
	for i, direction := range named {
		if direction == nil || dim == 1 {
			continue
		}
		known := len(t.special)
		if direction = t.intoCone(direction); direction != nil {
			t.special = sphere.AddNew(t.special, direction, 1e-9)
		}
		if len(t.special) > known && i < thin {
			t.tracks = append(t.tracks, t.withLayers(track{direction: direction}, t.across(direction, i))...)
		} else if len(t.special) > known {
			t.tracks = append(t.tracks, track{direction: direction})
		}
	}
}

func (t *territory) across(direction []float64, number int) []float64 {
	return sphere.Unit(sphere.Tangent(direction, t.key.Named("across").Derive(uint64(number)).Direction(len(direction))))
}

// withLayers adds tracks on both sides: a few steps away, and at distances that grow more slowly than the radius.
func (t *territory) withLayers(k track, across []float64) []track {
	tracks := []track{k}
	for _, layer := range [][2]float64{{0.3, 0}, {1, 0}, {3, 0}, {1, 0.25}, {1, 0.6}} {
		for _, side := range []float64{1, -1} {
			k.beside, k.widening = sphere.Scaled(side*layer[0]*t.chain.Sampler.Scale().Along(across), across), layer[1]
			tracks = append(tracks, k)
		}
	}
	return tracks
}

// addFaces holds sets of coordinates on their bounds, or a step or two off them. It takes every set while they are few.
func (t *territory) addFaces() {
	const mostSets = 64
	step, dim, random := t.chain.Model.Step(), t.chain.Dim(), t.key.Named("faces").Rand()
	bounded, sizes := step.Faces(make([]float64, dim), 0), t.chain.Sampler.Scale().Sizes()
	for set := 1; set < 1<<min(len(bounded), 7) && set <= mostSets+2*min(len(bounded), 32); set++ {
		var held []int
		for k, i := range bounded {
			// Past the first sets come each facet, and each edge.
			lone := (set-mostSets-1)/2 == k
			if len(bounded) <= 6 && set>>k&1 == 1 || len(bounded) > 6 && (set <= mostSets && random.IntN(2) == 0 || set > mostSets && lone == (set%2 == 0)) {
				held = append(held, i)
			}
		}
		for trial := range 8 {
			k := track{direction: t.key.Derive(random.Uint64()).Direction(dim), offset: make([]float64, dim)}
			for _, i := range held {
				k.direction[i], k.offset[i] = 0, step.Bound(i)+step.Side(i)*sizes[i]*float64(min(trial/3, 1)*random.IntN(4))
				if math.IsNaN(step.Side(i)) { // it has two bounds
					k.offset[i] = step.Lower[i] + (step.Upper[i]-step.Lower[i])*[...]float64{0, 1, random.Float64()}[min(trial, 2)]
				}
			}
			k.direction = t.intoCone(k.direction)
			if k.direction != nil && !slices.ContainsFunc(t.tracks, func(o track) bool { return slices.Equal(o.direction, k.direction) && slices.Equal(o.offset, k.offset) }) {
				if t.tracks = append(t.tracks, k); trial == 0 {
					t.special = sphere.AddNew(t.special, k.direction, 1e-9)
				}
			}
		}
	}
}

// checkPositive looks at V near the origin and along the straight tracks, wherever the chain can be.
func (t *territory) checkPositive(v *function) error {
	for _, k := range t.tracks {
		for _, radius := range []float64{0, t.stride, 10 * t.stride, 1e3 * t.stride, t.top} {
			if k.curve != nil || k.beside != nil || radius > t.top {
				break
			}
			at, ok := t.at(k, radius)
			if err := v.check(at, radius == t.top); ok && err != nil && !math.IsInf(t.chain.Model.Depth(at), 1) {
				return err
			}
		}
	}
	return nil
}
