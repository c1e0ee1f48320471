package returns

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// A population is weighted chains that have not yet come back. Resampling keeps their number up
// as survival grows rare, and leaves the mean of every sum as it was. It is for one goroutine.
type population struct {
	*task
	// tilt, from 0 to 1, is how far resampling favours the chains that are furthest out.
	tilt   float64
	random *rand.Rand

	members, spare []member
	states, copies []float64 // of the members, one after another
	logUnit        float64   // of their masses
	step, sampled  int64     // the present step, and that of the latest resampling
	entry          entry
	work           float64

	batch           *chain.Batch
	weights, rhythm *chain.Reader
}

type member struct {
	place               int // in states
	mass, radius, value float64
}

// An entry tells where chains have entered the ball.
type entry struct {
	state   []float64
	several bool
}

func (e *entry) add(state []float64) {
	if e.state == nil {
		e.state = slices.Clone(state)
	}
	e.several = e.several || state != nil && !slices.Equal(state, e.state)
}

const lanes = 32

// errRange ends a run in which f is too large for float64.
var errRange = fault.Inputf("%w: the weight overflows", chain.ErrEscaped)

func (t *task) newPopulation(starts [][]float64, size int, tilt float64, key noise.Key) (*population, error) {
	p := &population{task: t, tilt: tilt, random: key.Named("resampling").Rand(), batch: t.chain.NewBatch(lanes, false)}
	for lane := range lanes {
		p.batch.Seed(lane, key.Derive(uint64(lane)))
	}
	if t.Weight != nil {
		p.weights = t.chain.NewReader(t.Weight, lanes)
	}
	if t.Rate != nil {
		p.rhythm = t.chain.NewReader(t.Rate, lanes)
	}
	for i := range size {
		start := starts[i%len(starts)]
		p.members, p.states = append(p.members, member{len(p.states), 1 / float64(size), floats.Norm(start, 2), 1}), append(p.states, start...)
	}
	return p, p.weigh()
}

func (p *population) state(m member) []float64 { return p.states[m.place:][:p.chain.Dim()] }

func (p *population) spent() float64 { return p.work + p.batch.Work }

// totals returns P(τ > k) and E[f(Φₖ); τ > k], in the population's unit.
func (p *population) totals() (mass, value float64) {
	for _, m := range p.members {
		mass, value = mass+m.mass, value+float64(m.mass*m.value)
	}
	return mass, value
}

// run returns the logarithm of the sum of the terms up to a step, with about so many chains.
func (p *population) run(ctx context.Context, until int64, size int) (logSum float64, err error) {
	for logSum = math.Inf(-1); p.step < until && len(p.members) > 0; p.step++ {
		logRate, err := p.logRate()
		if err != nil {
			return 0, err
		}
		mass, value := p.totals()
		logSum = logAdd(logSum, logRate+p.logUnit+math.Log(value))
		// Chains that drift apart unchecked leave few that matter.
		stale := p.tilt > 0 && (mass < 0.7 || p.step-p.sampled > 3+p.step/16)
		if count := len(p.members); stale || 4*count < 3*size || 3*count > 4*size {
			p.resample(size)
		}
		if err := p.move(ctx); err != nil {
			return 0, err
		}
	}
	return logSum, nil
}

func logAdd(a, b float64) float64 { return floats.LogSumExp([]float64{a, b}) }

// logRate is log ρ at the present step. It is computed for a run of steps at a time.
func (p *population) logRate() (float64, error) {
	if p.rhythm == nil {
		return 0, nil
	}
	lane := int(p.step % lanes)
	if lane == 0 {
		floats.Span(p.rhythm.Points, float64(p.step), float64(p.step+lanes-1))
		p.rhythm.Run()
	}
	if math.IsInf(p.rhythm.Logs[lane], 1) {
		return 0, fault.Inputf("the rate is infinite at k = %d", p.step)
	}
	return p.rhythm.Logs[lane], p.rhythm.Check(lane)
}

// move takes one step, and drops the chains that are then in the ball.
func (p *population) move(ctx context.Context) error {
	b, kept := p.batch, p.members[:0]
	p.work += float64(100 + len(p.members)*(20+6*p.chain.Dim()))
	for group := range slices.Chunk(p.members, lanes) {
		for lane := range lanes {
			b.Set(b.From, lane, p.state(group[min(lane, len(group)-1)]))
		}
		b.Draw()
		if err := b.Run(ctx); err != nil {
			return err
		}
		for lane, m := range group {
			if chance := b.Chance[lane]; chance == 1 || p.random.Float64() < chance {
				m.radius = norm(b.Get(b.To, lane, p.state(m)))
			}
			if m.radius > p.Ball*(1+1e-12) {
				kept = append(kept, m)
			} else if !p.entry.several {
				p.entry.add(p.state(m))
			}
		}
	}
	p.members = kept
	return p.weigh()
}

// norm spares the care against overflow where there can be none.
func norm(x []float64) float64 {
	square := 0.0
	for _, coordinate := range x {
		square += float64(coordinate * coordinate)
	}
	if 1e-200 < square && square < 1e200 {
		return math.Sqrt(square)
	}
	return floats.Norm(x, 2)
}

func (p *population) weigh() error {
	if p.weights == nil {
		return nil
	}
	for group := range slices.Chunk(p.members, lanes) {
		for lane, m := range group {
			p.weights.Set(lane, p.state(m))
		}
		p.weights.Run()
		for lane, m := range group {
			if err := p.weights.Check(lane); err != nil {
				return err
			}
			if group[lane].value = p.weights.Values[lane]; !(group[lane].value < model.MaxCoordinate) && p.step == 0 {
				return fault.Inputf("the weight is not finite in float64 at %s", model.FormatVector(p.state(m)))
			} else if !(group[lane].value < model.MaxCoordinate) {
				return errRange
			}
		}
	}
	return nil
}

// rarest is the least share of the surviving mass that is worth following.
const rarest = 1e-16

// resample draws chains in proportion to mass × importance, and divides the importance out again.
//
// A chain with the share s of the mass beyond it has the importance s^−tilt. At a tilt of 1 every
// factor of e in rarity gets as many chains, which suits the longest returns. A large f adds to it.
func (p *population) resample(size int) {
	slices.SortFunc(p.members, func(a, b member) int { return cmp.Or(cmp.Compare(b.radius, a.radius), a.place-b.place) })
	mass, value := p.totals()
	p.work += 150 * float64(len(p.members))
	odds, beyond := make([]float64, len(p.members)), 0.0
	for first, last := 0, 0; first < len(odds); first = last {
		for ; last < len(odds) && p.members[last].radius == p.members[first].radius; last++ {
			beyond += p.members[last].mass / mass
		}
		for i, importance := first, math.Pow(max(beyond, rarest), -p.tilt); i < last; i++ {
			odds[i] = p.members[i].mass / mass * importance
		}
	}
	floats.Scale(1/floats.Sum(odds), odds)
	for i := 0; i < len(odds) && p.tilt > 0 && p.weights != nil && value > 0; i++ {
		odds[i] += p.members[i].mass * p.members[i].value / value / 2
	}
	floats.Scale(float64(size)/floats.Sum(odds), odds)

	p.spare, p.copies = p.spare[:0], p.copies[:0]
	left := p.random.Float64() // one uniform for all, so that each chain gets its due to within one copy
	for i, m := range p.members {
		for left += odds[i]; left >= 1; left-- {
			p.spare, p.copies = append(p.spare, member{len(p.copies), m.mass / mass / odds[i], m.radius, m.value}), append(p.copies, p.state(m)...)
		}
	}
	p.members, p.spare, p.states, p.copies = p.spare, p.members, p.copies, p.states
	p.logUnit, p.sampled = p.logUnit+math.Log(mass), p.step
}
