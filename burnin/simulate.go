package burnin

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// narrowTile is the lanes that a step costs, however few are in use.
const narrowTile = 24

// A simulation is chains on their way to a goal. Its work is in the units of [chain.Chain.Cost].
type simulation struct {
	*ensemble.Passage
	chain     *chain.Chain
	goal      goal
	runs      []run
	lastMoved []int64 // the end of the latest round in which each moved
	work      float64
}

// newSimulation gives the chains their starts in turn. One that starts in the goal has arrived.
func newSimulation(c *chain.Chain, g goal, starts []model.Point, chains int, key noise.Key) (*simulation, error) {
	passage, err := ensemble.NewPassage(c, g.Goal, chains, func(i int) model.Point { return starts[i%len(starts)] }, key)
	if err != nil {
		return nil, err
	}
	s := &simulation{Passage: passage, chain: c, goal: g, runs: make([]run, chains), lastMoved: make([]int64, chains)}
	inside := make([]bool, len(starts))
	for i, start := range starts {
		inside[i] = g.holds(start)
	}
	for i := range s.runs {
		if i < traced {
			s.runs[i].trace = []mark{{0, g.Distance(s.Travellers[i].At.Float64s())}}
		}
		if inside[i%len(starts)] {
			s.Travellers[i].Fate = ensemble.Arrived
		}
	}
	s.Running = slices.DeleteFunc(s.Running, func(i int) bool { return inside[i%len(starts)] })
	return s, nil
}

// advance runs until the chains have stopped or frozen, or the work in all is spent.
func (s *simulation) advance(ctx context.Context, work float64) error {
	for perStep := 0.0; len(s.Running) > 0 && s.work < work && !s.frozen(); {
		// A far chain needs a new anchor for each round, so the rounds are long.
		steps := 4 + s.Steps/2
		if perStep > 0 {
			steps = min(steps, 1+int64((work-s.work)/perStep))
		}
		members, before, places := slices.Clone(s.Running), s.Work, make([]model.Point, len(s.Running))
		for k, i := range members {
			places[k] = s.Travellers[i].At
		}
		if err := s.Round(ctx, steps); err != nil {
			return err
		}
		spent := (s.Work - before) * s.chain.Cost() * max(1, narrowTile/float64(len(members)))
		s.work, perStep = s.work+spent, spent/float64(steps)
		for k, i := range members {
			t := s.Travellers[i]
			if !t.At.Equal(places[k]) || t.Moved {
				s.lastMoved[i] = s.Steps
			}
			s.runs[i].steps = float64(t.Steps)
			s.runs[i].mark(s.goal.Distance(t.At.Float64s()))
		}
		s.chain.Options.Progress("simulating", int64(min(100*s.work/work, 100)), 100)
	}
	return nil
}

// isStuck reports whether a chain has not moved in the latter 7/8 of a long run. A
// random walk on a narrow ridge can wait long and still go on, so it needs a longer one.
func (s *simulation) isStuck(i int) bool {
	long := int64(1 << 10)
	if s.chain.Sampler.Traits().Bounded {
		long = 1 << 16
	}
	return s.Travellers[i].Fate == ensemble.Running && s.Steps >= long && s.lastMoved[i] <= s.Steps/8
}

func (s *simulation) frozen() bool {
	return !slices.ContainsFunc(s.Running, func(i int) bool { return !s.isStuck(i) })
}

func (s *simulation) sample() sample {
	runs := slices.Clone(s.runs)
	for i, t := range s.Travellers {
		if t.Fate != ensemble.Arrived {
			runs[i].steps = math.Inf(1)
		}
	}
	return sample{runs: runs, shares: map[Method]float64{BySimulation: 1}}
}

// evaluations is the median over the chains, with those that did not arrive as the largest.
func (s *simulation) evaluations() float64 {
	counts := make([]float64, len(s.Travellers))
	for i, t := range s.Travellers {
		if counts[i] = t.Evaluations; t.Fate != ensemble.Arrived {
			counts[i] = math.Inf(1)
		}
	}
	slices.Sort(counts)
	return quantile(counts, 0.5)
}

// verdict says what became of most of the chains that did not arrive, if there are any.
func (s *simulation) verdict() refusal {
	var escaped, stuck []int
	for i, t := range s.Travellers {
		if t.Fate == ensemble.Escaped {
			escaped = append(escaped, i)
		} else if s.isStuck(i) {
			stuck = append(stuck, i)
		}
	}
	of := func(count int) string { return fmt.Sprintf("%d of %s", count, fault.Count(len(s.runs), "chain")) }
	switch slow := len(s.Running) - len(stuck); {
	case len(escaped) > max(slow, len(stuck)):
		return refusal{Never, of(len(escaped)) + " ran past radius 1e300"}
	case len(stuck) > slow:
		return refusal{Frozen, fmt.Sprintf("%s made no move in the last %d steps, one of them at %v", of(len(stuck)), s.Steps-s.Steps/8, s.Travellers[stuck[0]].At)}
	case len(s.Running) > 0:
		return refusal{Unknown, fmt.Sprintf("%s had not arrived after %d steps", of(len(s.Running)), s.Steps)}
	}
	return refusal{outcome: Arrives}
}
