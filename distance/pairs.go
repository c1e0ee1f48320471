package distance

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// A pair is X at step lag + steps, and Y at steps.
type pair struct {
	x, y   []float64
	steps  int64
	random *rand.Rand
	gap    float64 // in steps
	close  int     // the moves for which they have been all but equal
	met    bool
	// sums has, for each n, the sum of f(X) + f(Y) at n, n + lag, n + 2·lag, … until they meet.
	sums []float64
}

// A pairing runs pairs in the lanes of two batches. It is for one goroutine.
type pairing struct {
	*lagged
	first, second *chain.Batch
	running       []*pair // by lane, or nil
	weigh         func([]float64) (float64, error)
	work          float64

	centres, z, gap, change []float64
}

func (l *lagged) newPairing() *pairing {
	dim, width := len(l.start), 32
	p := &pairing{lagged: l, first: l.chain.NewBatch(width, false), second: l.chain.NewBatch(width, false), running: make([]*pair, width), weigh: l.weigher()}
	p.centres, p.z, p.gap, p.change = make([]float64, dim*width), make([]float64, l.law.Len()), make([]float64, dim), make([]float64, l.law.Dim)
	for lane := range width {
		p.first.Seed(lane, 0)
		p.first.Set(p.first.From, lane, l.start)
		p.second.Set(p.second.From, lane, l.start)
	}
	return p
}

// run takes each pair on until it meets, or has made so many steps, or the work is spent. A free lane takes the next pair.
func (p *pairing) run(ctx context.Context, pairs []pair, key noise.Key, steps int64, work float64) error {
	for next, active := 0, 1; active > 0 && p.spent() < work; {
		active = 0
		for lane, q := range p.running {
			if q != nil && (q.met || q.steps >= steps) {
				q, p.running[lane] = nil, nil
			}
			if q == nil && next < len(pairs) {
				q, p.running[lane] = &pairs[next], &pairs[next]
				q.y, q.sums, q.gap, q.random = slices.Clone(p.start), make([]float64, len(p.Steps)), math.Inf(1), key.Derive(uint64(next)).Named("coins").Rand()
				p.first.Seed(lane, key.Derive(uint64(next)))
				next++
			}
			if q != nil {
				p.first.Set(p.first.From, lane, q.x)
				active++
			}
		}
		p.work += float64(active * (80 + 25*len(p.start)))
		if err := p.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pairing) spent() float64 { return p.work + p.first.Work + p.second.Work }

// step moves every pair, with one uniform for both accept tests.
func (p *pairing) step(ctx context.Context) error {
	p.first.Draw()
	if err := p.coupleNoise(ctx); err != nil {
		return err
	}
	for _, b := range []*chain.Batch{p.first, p.second} {
		if err := b.Run(ctx); err != nil {
			return err
		}
	}
	for lane, q := range p.running {
		if q == nil {
			continue
		}
		u := q.random.Float64()
		if u < p.first.Chance[lane] {
			p.first.Get(p.first.To, lane, q.x)
		}
		if u < p.second.Chance[lane] {
			p.second.Get(p.second.To, lane, q.y)
		}
		q.steps++
		p.compare(q, u < min(p.first.Chance[lane], p.second.Chance[lane]))
		if err := p.count(q); err != nil {
			return err
		}
	}
	return nil
}

// coupleNoise readies the second batch. The centre of a proposal is where the step leads with no kick.
func (p *pairing) coupleNoise(ctx context.Context) error {
	first, second, traits := p.first, p.second, p.chain.Sampler.Traits()
	copy(second.Noise, first.Noise)
	centre := func() ([]float64, error) {
		if p.shift == nil || traits.Symmetric {
			return second.From, nil
		}
		clear(second.Noise[:p.law.Dim*second.Lanes])
		return second.To, second.Run(ctx)
	}
	copy(second.From, first.From)
	centres, err := centre()
	if err != nil {
		return err
	}
	copy(p.centres, centres)
	for lane, q := range p.running {
		if q != nil {
			second.Set(second.From, lane, q.y)
		}
	}
	if centres, err = centre(); err != nil || p.shift == nil {
		return err
	}
	floats.Sub(p.centres, centres)
	copy(second.Noise, first.Noise)
	byCoordinate := p.law.Family == noise.Uniform || p.law.Family == noise.Coordinate || p.law.Uniforms > 0 && !p.chain.Model.IsChain()
	for lane, q := range p.running {
		if q != nil {
			p.shift(first.Get(p.centres, lane, p.gap), p.change)
			p.couple(first.Get(first.Noise, lane, p.z), p.change, byCoordinate, q.random)
			second.Set(second.Noise, lane, p.z)
		}
	}
	return nil
}

// compare decides whether a pair has met. One that only creeps together has not, unless its noise can close the rest:
// x/2 plus a coin forgets its start, and stays at distance 1 for ever.
func (p *pairing) compare(q *pair, moved bool) {
	const near, apart, rounding = 1e-4, 1e-9, 1e-13
	before, equal := q.gap, true
	q.gap = 0
	for i, size := range p.sizes {
		gap := math.Abs(q.x[i] - q.y[i])
		q.gap, equal = max(q.gap, gap/size), equal && gap <= rounding*(size+math.Abs(q.x[i]))
	}
	if q.gap > near {
		q.close = 0
	} else if moved {
		q.close++
	}
	q.met = equal && before > apart || p.smoothing > 0 && q.close > p.smoothing
}

func (p *pairing) count(q *pair) error {
	if q.met {
		return nil
	}
	for _, i := range p.due[q.steps%p.lag] {
		for _, at := range [][]float64{q.x, q.y} {
			if p.Steps[i] <= q.steps {
				f, err := p.weigh(at)
				if err != nil {
					return err
				}
				q.sums[i] += f
			}
		}
	}
	return nil
}
