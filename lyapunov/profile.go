package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/parallel"
)

// A profile is the drift of V at three far points of a track, the furthest last.
type profile struct {
	track
	readings [3]reading
}

func (p profile) last() reading { return p.readings[2] }

// A surveyor reads one V on many tracks.
type surveyor struct {
	*territory
	v      *function
	gauges parallel.Pool[*gauge]
	// effort is the largest that the work allows, and cost the work of a reading at the least.
	effort int
	cost   float64
}

// usualWork is that for each stage of a check, in about nanoseconds.
const usualWork = 2e9

func (t *territory) newSurveyor(ctx context.Context, v *function) (*surveyor, error) {
	s := &surveyor{territory: t, v: v}
	s.gauges.New = func() *gauge { return t.newGauge(v) }
	g, trials := s.gauges.Get(), t.tracks[:min(len(t.tracks), 3)]
	defer s.gauges.Put(g)
	for _, k := range trials {
		if at, ok := t.at(k, t.top); ok {
			if _, err := g.read(ctx, at, 0, 0); err != nil {
				return nil, err
			}
		}
	}
	s.cost = max(g.work/float64(max(len(trials), 1)), 1e4)
	for s.effort < efforts-1 && s.cost*float64(len(t.tracks)<<(2*s.effort)) < usualWork {
		s.effort++
	}
	return s, nil
}

// read is unread where the track has no point.
func (s *surveyor) read(ctx context.Context, k track, radius float64, effort int, share float64) (reading, error) {
	at, ok := s.at(k, radius)
	if !ok {
		return reading{unread: true, outside: true}, nil
	}
	g := s.gauges.Get()
	defer s.gauges.Put(g)
	return g.read(ctx, at, effort, share)
}

// profile reads a track up to a radius, or the furthest below it that the arithmetic reaches.
func (s *surveyor) profile(ctx context.Context, k track, top float64) (p profile, err error) {
	const share = 0.1
	p.track, top = k, min(top, cmp.Or(k.reach, top))
	for ; ; top /= 100 {
		if p.readings[2], err = s.read(ctx, k, top, s.effort, share); err != nil || !p.last().unread || p.last().outside || top < 1e4*s.stride {
			break
		}
	}
	for i := 0; i < 2 && err == nil; i++ {
		p.readings[i], err = s.read(ctx, k, top*math.Pow(top/s.stride, float64(i-2)/6), s.effort, share)
	}
	return p, err
}

// survey reads the tracks, and those that a search finds from the worst of them. Failures may fill only a narrow cone.
func (s *surveyor) survey(ctx context.Context, tracks []track, top float64) ([]profile, error) {
	threads := s.chain.Options.Threads
	profiles, err := parallel.Map(ctx, threads, len(tracks), func(i int) (profile, error) {
		defer s.chain.Options.Progress("reading the drift of V", int64(i+1), int64(len(tracks)))
		return s.profile(ctx, tracks[i], top)
	})
	profiles = slices.DeleteFunc(profiles, func(p profile) bool { return p.last().outside })
	if err != nil || slices.ContainsFunc(profiles, profile.fails) {
		return profiles, err
	}
	score := func(r reading) float64 {
		if r.unread || r.size == 0 {
			return math.Inf(-1)
		}
		return r.change / r.size
	}
	leads := slices.DeleteFunc(slices.Clone(profiles), func(p profile) bool { return p.curve != nil || p.beside != nil || p.last().unread })
	slices.SortStableFunc(leads, func(a, b profile) int { return cmp.Compare(score(b.last()), score(a.last())) })
	leads = leads[:min(len(leads), 4)]
	found, err := parallel.Map(ctx, threads, len(leads), func(i int) (profile, error) {
		k, radius := track{offset: leads[i].offset}, floats.Norm(leads[i].last().at.Float64s(), 2)
		direction, err := s.climb(leads[i].direction, score(leads[i].last()), min(int(usualWork/4/s.cost), 100*s.chain.Dim()), func(direction []float64) (float64, error) {
			k.direction = direction
			r, err := s.read(ctx, k, radius, 0, 0)
			return score(r), err
		})
		if k.direction = direction; err != nil {
			return profile{}, err
		}
		return s.profile(ctx, k, top)
	})
	return append(profiles, found...), err
}

// fails reports whether V is seen not to fall at the track's end: it rises, or no move changes it.
func (p profile) fails() bool {
	r := p.last()
	return r.rises() || !r.unread && r.size == 0 && r.moves > stuck
}

// stuck is the chance of a move below which a design sees too few of them.
const stuck = 1e-3

// A shape is PV − V ≈ −c·V^exponent/(log V)^logExponent.
type shape struct {
	exponent, logExponent, error float64
	// power is that of the radius at which V grows, and +∞ past every power.
	power float64
}

// shape fits the last two readings, and takes the error from the first two.
func (p profile) shape() (s shape) {
	r := p.readings
	logRadius := func(i int) float64 { return math.Log(floats.Norm(r[i].at.Float64s(), 2)) }
	rise := func(i int) float64 { return math.Sinh(r[i+1].height) - math.Sinh(r[i].height) }
	s.power = rise(1) / (logRadius(2) - logRadius(1))
	if rise(1) > 1.3*rise(0)*(logRadius(2)-logRadius(1))/(logRadius(1)-logRadius(0)) && rise(1) > 1 || r[2].height > 20 {
		s.power, rise = math.Inf(1), func(i int) float64 { return r[i+1].height - r[i].height }
	}
	slope := func(i int) float64 { return math.Log(r[i+1].change/r[i].change) / rise(i) }
	s.error = math.Abs(slope(1)-slope(0)) + (r[1].doubt/-r[1].change+r[2].doubt/-r[2].change)/4/math.Abs(rise(1))
	// A fall that grows toward all of V is geometric already.
	fall := min(slope(1), 0)
	if fall*rise(1) > -0.05-s.error*rise(1) && fall > -tolerance {
		fall = 0
	}
	if s.exponent = 1 + fall; math.IsInf(s.power, 1) {
		s.exponent, s.logExponent = 1, 0-fall
	}
	return s
}

// weakness orders shapes: any power of V below 1 is weaker than any power of its logarithm.
func (s shape) weakness() float64 {
	if s.exponent < 1 {
		return 1e3 - s.exponent
	}
	return min(s.logExponent, 100) - (s.exponent - 1)
}

// logMargin is log((V − PV)/φ(V)), for c = 1. A logarithm of V below 1 counts as 1.
func (s shape) logMargin(r reading) float64 {
	margin := math.Log(-r.change)
	if s.exponent < 1 {
		margin += (1 - s.exponent) * math.Sinh(r.height)
	}
	if r.height > 20 {
		return margin + s.logExponent*(r.height-math.Ln2)
	}
	return margin + s.logExponent*math.Log(max(math.Sinh(r.height), 1))
}
