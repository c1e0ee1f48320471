package distance

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A law is a signed mass on each state of a kernel.
type law struct{ mass, scratch []float64 }

// step takes the law one step on, holding back a share of it.
func (k *kernel) step(ctx context.Context, l *law, held float64) error {
	l.scratch = append(l.scratch[:0], make([]float64, len(k.states))...)
	next, work := l.scratch, 3*len(l.mass)
	for i, mass := range l.mass {
		s := &k.states[i]
		if math.Abs(mass)*max(s.weight, 1) < 1e-40 {
			continue
		}
		moving := mass * (1 - held)
		next[i] += float64(mass*held) + float64(moving*s.stay)
		for _, e := range s.row {
			next[e.to] += float64(moving * float64(e.chance))
		}
		work += len(s.row)
	}
	l.mass, l.scratch = next, l.mass
	return k.spend(ctx, float64(work))
}

// A spread is the law from the start, which opens each state that it reaches with more than a threshold.
type spread struct {
	law
	threshold float64
	steps     int64
	// delayed is the mass that has waited at a state that was not open.
	delayed float64
	// change is the distance covered by the latest doubling of the steps, and before that by the one before.
	change, before float64
}

// double takes as many steps again, up to a last one.
func (k *kernel) double(ctx context.Context, s *spread, last int64, held float64) error {
	earlier := slices.Clone(s.mass)
	for last = min(last, max(2*s.steps, 1)); s.steps < last; s.steps++ {
		for id, mass := range s.mass {
			if at := &k.states[id]; !at.open && math.Abs(mass)*max(at.weight, 1) > s.threshold {
				if err := k.open(ctx, id); err != nil {
					return err
				}
				if s.steps > 0 { // all but the last arrival waited, and that is at most the threshold
					s.delayed += s.threshold
				}
			}
		}
		if err := k.step(ctx, &s.law, held); err != nil {
			return err
		}
	}
	earlier = append(earlier, make([]float64, len(s.mass)-len(earlier))...)
	s.before, s.change = s.change, k.norm(floats.SubTo(earlier, s.mass, earlier), 1)
	return nil
}

// norm is Σ max(f, least)·|mass|.
func (k *kernel) norm(mass []float64, least float64) (sum float64) {
	for i, m := range mass {
		sum += math.Abs(m) * max(k.states[i].weight, least)
	}
	return sum
}

// settled is the change over a doubling below which a law is taken to have stopped.
const settled = 1e-11

// settle runs on to the stationary law, and estimates how far it stopped from it. Holding a share back removes any period.
func (k *kernel) settle(ctx context.Context, s *spread) (gap float64, err error) {
	const held, fewest = 0.25, 256
	enough := k.work + max(k.allowed/16, 4*k.work)
	for rounds := 0; rounds < 2 || s.steps < fewest || s.change > max(settled, 1e4*s.threshold) || s.change > settled && s.change > s.before/8; rounds++ {
		if rounds >= 2 && k.work > min(enough, k.allowed/4) {
			break
		}
		if err := k.double(ctx, s, math.MaxInt64, held); err != nil {
			return 0, err
		}
	}
	// Changes that fall by a factor each time have a geometric sum.
	if ratio := s.before / s.change; s.change <= settled {
		return s.change, nil
	} else if ratio > 1.2 {
		return s.change / (ratio - 1), nil
	}
	return 0, obstacle("the chain's own stationary law was not reached")
}

// seal turns each move to a state that is not open into a refusal, which leaves a reversible chain its π.
func (k *kernel) seal() {
	for i := range k.states {
		s := &k.states[i]
		s.row = slices.DeleteFunc(s.row, func(e entry) bool {
			if !k.states[e.to].open {
				s.stay += float64(e.chance)
			}
			return !k.states[e.to].open
		})
	}
}

// distances returns the norm of Pⁿ(x, ·) − π for each n, and what the grid's edge and its π may have cost each.
//
// It is the difference δₓ − π that is carried on. That falls to 0 even where the
// grid's own stationary law is a little off, so small distances keep their digits.
func (k *kernel) distances(ctx context.Context, threshold float64) (norms []float64, lost float64, err error) {
	s, last := &spread{law: law{mass: []float64{1}}, threshold: threshold, change: math.Inf(1)}, slices.Max(k.Steps)
	for s.steps < last && (s.change > settled || s.steps < 64) {
		if err := k.double(ctx, s, last, 0); err != nil {
			return nil, 0, err
		}
	}
	difference, beyond := &law{}, 0.0
	if k.chain.Sampler.Traits().Unadjusted {
		if lost, err = k.settle(ctx, s); err == nil {
			err = k.checkModes()
		}
		difference.mass = slices.Clone(s.mass)
	} else {
		difference.mass, beyond, err = k.target(ctx)
	}
	if err != nil {
		return nil, 0, err
	}
	lost += s.delayed
	for id, mass := range s.mass {
		if !k.states[id].open {
			lost += math.Abs(mass) * max(k.states[id].weight, 1)
		}
	}

	k.seal()
	floats.Scale(-1, difference.mass)
	difference.mass[0]++
	var n int64
	for _, wanted := range k.Steps {
		for ; n < wanted && (n%64 != 0 || k.norm(difference.mass, 1) > 1e-14+4*lost); n++ {
			if err := k.step(ctx, difference, 0); err != nil {
				return nil, 0, err
			}
		}
		norms = append(norms, k.norm(difference.mass, 0)+beyond)
		k.chain.Options.Progress("powers of the kernel", wanted, last)
	}
	return norms, 1e-14 + 4*lost, nil
}

// checkModes refuses a law that settled without seeing a mode of the target.
func (k *kernel) checkModes() error {
	for _, mode := range k.modes {
		id, known := k.index[k.nearest(mode.Point)]
		if mode.Share > 1e-9 && len(k.modes) > 1 && !(known && k.states[id].open) {
			return obstacle("the chain does not reach every mode, so its own stationary law was not found")
		}
	}
	return nil
}

func (l lattice) nearest(x []float64) (n node) {
	for i, place := range l.locate(x, make([]float64, len(x))) {
		n[i] = int64(math.Round(max(-0x1p52, min(place, 0x1p52))))
	}
	return n
}
