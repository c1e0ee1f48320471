// Package ensemble runs many chains and summarises them.
package ensemble

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/model"
)

// Limits on a run.
const (
	MaxChains   = 100_000_000
	MaxWork     = 1e13      // chains × steps × coordinates
	MaxRecorded = 4_000_000 // numbers in the recorded path of one chain
)

// A Plan describes a run.
type Plan struct {
	Key    noise.Key // of the random streams
	Task   string    // for progress
	Chains int
	Steps  int64
	Start  func(index int) model.Point

	// Record lists, in order, the steps at which each chain's path is recorded.
	Record []int64
	// References are paths to compare each chain with, at evenly spaced steps.
	References []Reference
}

// A Reference writes where a chain is expected to be after some steps.
type Reference func(step int64, position []float64)

// comparisons is how often chains are compared with the references. The largest
// distance of a random walk is then seen to within about 2%.
const comparisons = 512

// An Outcome is the end of one chain. Its slices are valid only during the call that receives it.
type Outcome struct {
	Index        int
	Position     []float64
	Displacement []float64
	Moved        bool // at the last step
	Arithmetic   chain.Arithmetic
	Path         []float64 // the positions at the recorded steps, one after another
	Gap          float64   // the largest distance from the nearest reference
	Trees        chain.TreeTotals
}

// EvenSteps returns 0, steps, and evenly spaced steps that cut that into at most so many intervals.
func EvenSteps(steps int64, intervals int) []int64 {
	even := make([]int64, min(int64(intervals), steps)+1)
	for i := 1; i < len(even); i++ {
		even[i] = int64(math.Round(float64(steps) * float64(i) / float64(len(even)-1)))
	}
	return even
}

// Check refuses a size of run that is past the limits.
func Check(chains int, steps float64, dim int) error {
	switch work := float64(chains) * steps * float64(dim); {
	case chains < 1 || chains > MaxChains:
		return fault.Inputf("the number of chains must be from 1 to the limit of %d, not %d", MaxChains, chains)
	case !(steps >= 0):
		return fault.Inputf("the number of steps must not be negative")
	case work > MaxWork:
		return fault.Inputf("%s of %.3g steps in %s is past the limit of %g for their product",
			fault.Count(chains, "chain"), steps, fault.Count(dim, "dimension"), MaxWork)
	}
	return nil
}

// Run carries out the plan, and passes each chain's outcome to receive, in order
// of index. Its memory grows with neither the chains nor the steps.
func Run(ctx context.Context, c *chain.Chain, plan Plan, receive func(Outcome) error) error {
	if err := Check(plan.Chains, float64(plan.Steps), c.Dim()); err != nil {
		return err
	}
	r := &run{Plan: plan, chain: c, receive: receive, width: c.TileWidth(plan.Chains)}
	if recorded := len(plan.Record) * c.Dim(); recorded > MaxRecorded {
		return fault.Inputf("a recorded path would hold %d numbers, and the limit is %d", recorded, MaxRecorded)
	} else if recorded > 0 {
		r.width = min(r.width, kernel.Pad(max(1, MaxRecorded/4/recorded)))
	}
	if plan.References != nil {
		r.compareAt = EvenSteps(plan.Steps, comparisons)
	}
	r.stops = slices.Compact(slices.Sorted(slices.Values(slices.Concat(plan.Record, r.compareAt, []int64{plan.Steps}))))
	return parallel.InOrder(ctx, c.Options.Threads, (plan.Chains+r.width-1)/r.width, r.newWorker)
}

type run struct {
	Plan
	chain            *chain.Chain
	receive          func(Outcome) error
	width            int
	compareAt, stops []int64
	done             atomic.Int64 // chain-steps
}

// A worker runs one tile at a time.
type worker struct {
	*run
	tile            chain.Runner
	starts          []model.Point
	paths, gaps     [][]float64 // by lane
	position, other []float64
}

func (r *run) newWorker() parallel.Worker {
	w := &worker{run: r, tile: r.chain.NewRunner(r.width), position: make([]float64, r.chain.Dim()), other: make([]float64, r.chain.Dim())}
	w.paths = make([][]float64, r.width)
	for range r.width {
		w.gaps = append(w.gaps, make([]float64, len(r.References)))
	}
	return w
}

func (w *worker) Work(ctx context.Context, job int) error {
	first := job * w.width
	w.starts = w.starts[:0]
	for lane := range min(w.width, w.Chains-first) {
		w.starts, w.paths[lane] = append(w.starts, w.Start(first+lane)), w.paths[lane][:0]
		clear(w.gaps[lane])
	}
	if err := w.tile.Start(w.starts, w.Key, first); err != nil {
		return err
	}
	var step int64
	for _, stop := range w.stops {
		for step < stop {
			stride := min(stop-step, 1024)
			if err := w.tile.Advance(ctx, stride); err != nil {
				return err
			}
			step += stride
			w.chain.Options.Progress(w.Task, w.done.Add(stride*int64(len(w.starts))), w.Steps*int64(w.Chains))
		}
		w.observe(step)
	}
	return nil
}

func (w *worker) observe(step int64) {
	if _, due := slices.BinarySearch(w.Record, step); due {
		for lane := range w.starts {
			w.tile.Position(lane, w.position)
			w.paths[lane] = append(w.paths[lane], w.position...)
		}
	}
	if _, due := slices.BinarySearch(w.compareAt, step); due {
		for k, reference := range w.References {
			reference(step, w.other)
			for lane := range w.starts {
				w.tile.Position(lane, w.position)
				w.gaps[lane][k] = max(w.gaps[lane][k], floats.Distance(w.position, w.other, 2))
			}
		}
	}
}

func (w *worker) Deliver(job int) error {
	for lane := range w.starts {
		w.tile.Position(lane, w.position)
		w.tile.Displacement(lane, w.other)
		outcome := Outcome{job*w.width + lane, w.position, w.other, w.tile.Moved(lane), w.tile.Arithmetic(lane), w.paths[lane], math.NaN(), w.tile.Trees(lane)}
		if w.References != nil {
			outcome.Gap = slices.Min(w.gaps[lane])
		}
		if err := w.receive(outcome); err != nil {
			return err
		}
	}
	return nil
}

// OnSphere returns starts spread over the sphere of that radius: evenly in one
// or two dimensions, and at random in more. For a user's own chain they are
// reflected into its cone, and then moved to the nearest state within its bounds.
func OnSphere(c *chain.Chain, chains int, radius float64) func(index int) model.Point {
	key, step := c.Key("sphere"), c.Model.Step()
	return func(index int) model.Point {
		start := make([]float64, c.Dim())
		switch c.Dim() {
		case 1:
			start[0] = float64(1 - index%2*2)
		case 2:
			start[1], start[0] = math.Sincos(2 * math.Pi * (float64(index) + 0.5) / float64(chains))
		default:
			start = key.Derive(uint64(index)).Direction(c.Dim())
		}
		if floats.Scale(radius, start); step != nil {
			start = step.Clamp(step.Fold(start))
		}
		return model.NewPoint(start...)
	}
}
