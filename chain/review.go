package chain

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/model"
)

// Steps between reviews. A random walk moves by its noise alone, but a sampler
// that follows gradients can run far quickly. A start that is awkward only at
// the very point, such as a cusp, gets early reviews.
const (
	walkReviewInterval     = 256
	gradientReviewInterval = 64
)

// dueForReview lists the lanes whose arithmetic must be checked now.
func (t *Tile) dueForReview() []int {
	traits, early := &t.chain.traits, t.steps == 8 || t.steps == 32
	var due []int
	switch {
	case t.chain.onlyPlain:
		return nil
	case traits.Fresh:
		due = t.leaveAnchors()
	}
	switch {
	case t.steps%walkReviewInterval == 0 || t.steps%gradientReviewInterval == 0 && !traits.Symmetric:
		return graph.Span(0, len(t.starts))
	case t.using[Plain] == len(t.starts) && !traits.Unadjusted:
		return nil
	case !early && traits.Bounded && math.IsInf(t.chain.Sampler.Noise().Moments(), 1):
		return nil // no offset can leap
	}
	for lane := range t.starts {
		if t.arithmetic[lane] != Plain {
			if early || !t.within(t.state, lane, offsetReach) {
				due = append(due, lane)
			}
		} else if traits.Unadjusted && !(t.within(t.state, lane, plainReach) && allFinite(t.carried, t.lanes, lane)) {
			due = append(due, lane) // no test keeps this chain from overflow, or from where there is no density
		}
	}
	return due
}

// leaveAnchors lists the far lanes that have taken a fresh proposal, which is a position and no offset.
func (t *Tile) leaveAnchors() (lanes []int) {
	for lane := range t.starts {
		if t.arithmetic[lane] != Plain && t.Moved(lane) {
			t.arithmetic[lane], lanes = Plain, append(lanes, lane)
		}
	}
	return lanes
}

// untilReview is the number of steps of a gradient sampler in which no lane can fall due.
func (t *Tile) untilReview() int64 {
	if t.using[Plain] < len(t.starts) {
		return 1
	}
	return gradientReviewInterval - t.steps%gradientReviewInterval
}

// within reports whether every coordinate of a lane is at most reach steps in size.
func (t *Tile) within(rows []float64, lane int, reach float64) bool {
	for i, size := range t.chain.sizes {
		if !(math.Abs(rows[i*t.lanes+lane]) <= reach*size) {
			return false
		}
	}
	return true
}

// review gives each of the lanes the cheapest arithmetic that is accurate where it stands.
func (t *Tile) review(lanes []int) error {
	defer func() {
		clear(t.using[:])
		for lane := range t.starts {
			t.using[t.arithmetic[lane]]++
		}
	}()
	if err := t.checkReach(); err != nil {
		return err
	}
	if lanes = t.keepPlain(lanes); len(lanes) == 0 {
		return nil
	} else if t.chain.onlyPlain {
		return errorAt(ErrNoDensity, t.starts[lanes[0]])
	}
	t.prepareFar()
	for _, lane := range lanes {
		if t.arithmetic[lane] == Plain || !t.within(t.state, lane, offsetReach) {
			if err := t.moveAnchor(lane); err != nil {
				return err
			}
		}
	}
	// An anchor that was left behind may be all that is wrong.
	lanes = t.far.anchors.settle(lanes, t.arithmetic)
	for _, lane := range lanes {
		if err := t.moveAnchor(lane); err != nil {
			return err
		}
	}
	for _, lane := range t.far.anchors.settle(lanes, t.arithmetic) {
		t.arithmetic[lane] = Exact
		if err := t.far.anchors.reviewExactly(lane); err != nil {
			return err
		}
	}
	return nil
}

// keepPlain moves to Plain the lanes where that is accurate, and returns the rest.
// Between steps the rows of the proposal are free, and serve as its scratch.
func (t *Tile) keepPlain(lanes []int) []int {
	copy(t.proposal, t.state)
	for _, lane := range lanes {
		if t.arithmetic[lane] != Plain {
			for i := range t.chain.Dim() {
				t.proposal[i*t.lanes+lane] = t.coordinate(lane, i)
			}
		}
	}
	t.plainReview.Run()
	var rest []int
	for _, lane := range lanes {
		accurate := t.chain.onlyPlain || t.logRatio[lane] <= plainTolerance && t.within(t.proposal, lane, plainReach)
		if !accurate || !allFinite(t.proposedCarried, t.lanes, lane) {
			rest = append(rest, lane)
			continue
		}
		t.arithmetic[lane] = Plain
		copyLane(t.state, t.proposal, t.lanes, lane)
		copyLane(t.carried, t.proposedCarried, t.lanes, lane)
	}
	return rest
}

// moveAnchor anchors a lane where it stands.
func (t *Tile) moveAnchor(lane int) error {
	for i := range t.chain.Dim() {
		if !(math.Abs(t.coordinate(lane, i)) <= 2*model.MaxCoordinate) {
			return fault.Inputf("%w within %d steps", ErrEscaped, t.steps)
		}
	}
	switch anchors := t.far.anchors; {
	case t.steps == 0:
		anchors.set(lane, t.starts[lane])
	case t.arithmetic[lane] == Plain:
		anchors.set(lane, model.NewPoint(column(t.state, t.lanes, lane)...))
	default:
		anchors.set(lane, anchors.position(lane))
	}
	return nil
}
