package scene

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// Limits on a figure of paths.
const MaxRadii, MaxChains = 6, 64

// A Course says which chains to run. The zero value gives three from each of eight starts, at three radii.
type Course struct {
	// Chains start at r times each of the Starts. Without a fluid limit, r is 1 unless it is given.
	Starts [][]float64
	Radii  []float64
	// Chains is the number from each start. The default is 3, or 1 round a plane with no fluid limit.
	Chains int
	// Time is on the fluid scale; 0 means until the limits have ended.
	Time float64
	// Thrifty lowers given radii, as it does the default ones, where they would take more than about a second.
	Thrifty bool
	// Odds asks for the probability of each branch.
	Odds bool
}

// Paths are runs of the chain beside their fluid limits.
type Paths struct {
	// Levels has curves only where there is no fluid limit to show.
	Levels Levels `json:"-"`
	Flow   Flow   `json:"-"`
	// Branches are the fluid limits from the starts, at even times from 0 to Time.
	Branches []Branch `json:"branches"`
	Time     float64  `json:"time"`
	Races    []Race   `json:"races"`
}

// A Branch is a fluid limit from one of the starts. Its Path stops early if it could not be followed.
type Branch struct {
	Start       int          `json:"start"`
	Probability maybe.Number `json:"probability"`
	Ending      flow.Ending  `json:"ending"`
	Path        []Point      `json:"path"`
}

// Paths runs the chains. With a fluid limit they are rescaled: η(t) = Φ(⌊t·r^(1+β)⌋)/r.
func (s *Stage) Paths(ctx context.Context, p Plane, course Course) (Paths, error) {
	backdrop, err := s.Flow(ctx, p)
	if err != nil {
		return Paths{}, err
	}
	return s.PathsOver(ctx, p, backdrop, course)
}

// PathsOver is [Stage.Paths] over a backdrop that [Stage.Flow] has given for the same plane.
func (s *Stage) PathsOver(ctx context.Context, p Plane, backdrop Flow, course Course) (Paths, error) {
	if err := course.Check(s.chain.Dim()); err != nil {
		return Paths{}, err
	}
	return model.Guard(ctx, s.chain.Model, func(ctx context.Context) (Paths, error) {
		if backdrop.Obstacle != "" {
			return s.plainPaths(ctx, p, backdrop, course)
		}
		return s.rescaledPaths(ctx, p, backdrop, course)
	})
}

// Check refuses a course that is past the limits.
func (c Course) Check(dim int) error {
	switch {
	case len(c.Radii) > MaxRadii:
		return fault.Inputf("a figure takes at most %d radii, not %d", MaxRadii, len(c.Radii))
	case slices.ContainsFunc(c.Radii, func(r float64) bool { return !(1e-100 <= r && r <= 1e100) }):
		return fault.Inputf("each radius must be from 1e-100 to 1e100, not %s", model.FormatVector(c.Radii))
	case c.Chains < 0 || c.Chains > MaxChains:
		return fault.Inputf("a figure takes from 1 to %d chains from each start, not %d", MaxChains, c.Chains)
	case !(c.Time >= 0) || math.IsInf(c.Time, 1):
		return fault.Inputf("the time must be a positive number, not %g", c.Time)
	case slices.ContainsFunc(c.Starts, func(x []float64) bool { return len(x) != dim || !(floats.Norm(x, 2) <= 1e100) }):
		return fault.Inputf("a start must have %s, and a radius of at most 1e100", fault.Count(dim, "coordinate"))
	}
	return nil
}

func (s *Stage) rescaledPaths(ctx context.Context, p Plane, backdrop Flow, course Course) (Paths, error) {
	field, err := s.field()
	if err != nil {
		return Paths{}, err
	}
	given := course
	if course.Chains = cmp.Or(course.Chains, 3); course.Starts == nil {
		count := 8
		if p.IsLine() {
			count = 2
		} else if backdrop.Window.Size(0)+backdrop.Window.Size(1) < 3*reach { // a quadrant
			count = 16
		}
		for _, heading := range circle(count, 0) {
			course.Starts = append(course.Starts, p.Far(heading))
		}
	}
	limits, err := s.follow(ctx, field, course.Starts, flow.Settings{Slide: true, Odds: course.Odds})
	if err != nil {
		return Paths{}, err
	}
	result := Paths{Levels: Levels{Plane: p}, Flow: backdrop, Time: cmp.Or(course.Time, horizon(slices.Concat(limits...), field.TopSpeed()*math.Pow(field.Radius, field.Beta)))}
	var starts [][]float64
	for i, branches := range limits {
		for _, b := range branches {
			result.Branches = append(result.Branches, Branch{len(starts), b.Probability, b.Ending, sampled(p, b, result.Time)})
		}
		if len(branches) > 0 {
			starts = append(starts, course.Starts[i])
		}
	}
	if starts == nil {
		return Paths{}, fault.Inputf("the chain cannot start far out in any of the directions that were tried; give a start")
	}
	limits = slices.DeleteFunc(limits, func(branches []flow.Branch) bool { return len(branches) == 0 })

	radii, asked := course.Radii, course.Radii
	if radii == nil {
		unit := math.Pow10(int(math.Round(math.Log10(field.Stride()))))
		radii = []float64{100 * unit, 1000 * unit, 10000 * unit}
	}
	if asked == nil || course.Thrifty {
		radii = affordable(radii, math.Pow(s.affordableSteps(len(starts)*course.Chains)/result.Time, 1/(1+field.Beta)))
		if slices.Max(radii) < 3*field.Stride() && !slices.Equal(radii, asked) {
			const obstacle = "the fluid limit shows only after more steps than a quick figure takes"
			if given.Starts != nil || given.Time != 0 {
				return Paths{}, fault.Inputf("%s; plot it with a radius of your choice", obstacle)
			}
			return s.plainPaths(ctx, p, Flow{Obstacle: obstacle}, Course{Chains: given.Chains})
		}
	}
	result.Races, err = parallel.Map(ctx, s.chain.Options.Threads, len(radii), func(i int) (Race, error) {
		race := Race{Radius: radii[i], Gap: maybe.None()}
		if asked != nil && asked[i] != radii[i] {
			race.Asked = asked[i]
		}
		duration := math.Pow(radii[i], 1+field.Beta)
		steps := math.Ceil(result.Time * duration)
		if err := ensemble.Check(len(starts)*course.Chains, steps, s.chain.Dim()); err != nil {
			return race, err
		}
		race.Steps = int64(steps)
		err := s.run(ctx, p, &race, starts, course.Chains, radii[i], func(start int, step int64, position []float64) []float64 {
			return distances(limits[start], float64(step)/duration, position)
		})
		return race, err
	})
	return result, err
}

// affordable divides all radii by 2, 5, 10, 20 and so on, until they are within the most.
func affordable(radii []float64, most float64) []float64 {
	for k := 0; ; k++ {
		divisor := [...]float64{1, 2, 5}[k%3] * math.Pow10(k/3)
		if !(slices.Max(radii)/divisor > most) {
			lowered := slices.Clone(radii)
			for i := range lowered {
				lowered[i] /= divisor
			}
			return lowered
		}
	}
}

// horizon is the time by which the limits have ended or left the window. It does not wait for one that is far slower than most.
func horizon(branches []flow.Branch, speed float64) float64 {
	var times []float64
	for _, b := range branches {
		end, position := b.Times[len(b.Times)-1], slices.Clone(b.Path[len(b.Path)-1])
		for ; b.Ending != flow.Arrives && floats.Norm(position, 2) > 2*floats.Norm(b.Path[0], 2); b.At(end, position) {
			end *= 0.95
		}
		if end > 0 {
			times = append(times, end)
		}
	}
	if slices.Sort(times); times == nil {
		return 1 / cmp.Or(speed, 1)
	}
	return min(times[len(times)-1], 8*times[len(times)/2])
}

func sampled(p Plane, b flow.Branch, time float64) (path []Point) {
	position := make([]float64, len(b.Path[0]))
	for k := range Intervals + 1 {
		t := time * float64(k) / Intervals
		b.At(t, position)
		if path = append(path, p.Project(position)); !b.Covers(t) {
			break
		}
	}
	return path
}

// distances are those from each branch at a time. They are 0 past the end of one that could not be followed.
func distances(branches []flow.Branch, time float64, position []float64) []float64 {
	gaps, limit := make([]float64, len(branches)), make([]float64, len(position))
	for i, b := range branches {
		if b.At(time, limit); b.Covers(time) {
			gaps[i] = sphere.Distance(position, limit)
		}
	}
	return gaps
}
