package chain

import (
	"context"
	"math"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// Advance takes that many steps.
func (t *Tile) Advance(ctx context.Context, steps int64) error {
	for end := t.steps + steps; t.steps < end; {
		stride, err := int64(1), ctx.Err()
		switch {
		case err != nil:
		case t.chain.traits.MaxDepth > 0:
			stride = min(end-t.steps, t.untilReview())
			err = t.growTrees(ctx, stride)
		default:
			err = t.step(ctx)
		}
		if err != nil {
			return err
		}
		t.steps += stride
		if due := t.dueForReview(); due != nil {
			if err := t.review(due); err != nil {
				return err
			}
		}
	}
	return t.checkReach()
}

// step makes a proposal in each lane, and tests it.
func (t *Tile) step(ctx context.Context) error {
	t.chain.Model.Spend(len(t.starts) * max(t.chain.traits.Leapfrogs, 1))
	if t.streams.Draw(); t.hamiltonian == nil {
		t.propose()
	} else if err := t.proposeTrajectory(ctx); err != nil {
		return err
	}
	t.accept.Run()
	if t.warmUp != nil {
		for lane, logRatio := range t.logRatio {
			if math.IsNaN(logRatio) {
				logRatio = math.Inf(-1)
			}
			t.warmUp.learn(lane, math.Exp(min(logRatio, 0)))
		}
	}
	return nil
}

// propose runs the traced step in each lane's arithmetic.
func (t *Tile) propose() {
	if t.using[Plain] > 0 {
		t.plainStep.Run()
	}
	for arithmetic := Anchored; arithmetic <= Exact; arithmetic++ {
		if t.using[arithmetic] > 0 {
			t.proposeFar(arithmetic)
		}
	}
}

// proposeFar fills the proposals of the lanes that use one arithmetic other than Plain.
func (t *Tile) proposeFar(arithmetic Arithmetic) {
	if arithmetic != Exact {
		t.far.run(arithmetic)
	} else {
		for lane := range t.starts {
			if t.arithmetic[lane] == Exact && (t.hamiltonian == nil || !t.hamiltonian.resting[lane]) {
				t.far.runExactly(lane, t.far.anchors.points[lane])
			}
		}
	}
	t.addOffsets.Run()
	for _, pair := range [...][2][]float64{{t.proposal, t.far.kick}, {t.logRatio, t.far.logRatio}, {t.impulse, t.far.impulse}} {
		if t.using[arithmetic] == len(t.starts) {
			copy(pair[0], pair[1])
			continue
		}
		for lane := range t.starts {
			if t.arithmetic[lane] == arithmetic {
				copyLane(pair[0], pair[1], t.lanes, lane)
			}
		}
	}
}

// prepareFar makes what far lanes need, the first time that there is one.
func (t *Tile) prepareFar() {
	if t.far != nil {
		return
	}
	t.far = t.chain.newAnchors(t.lanes, t.state).newMoves(t.lanes, t.noise, t.state)
	if !t.chain.traits.Fresh {
		t.addOffsets = kernel.Calls{t.chain.adding(t.far.kick, t.far.pull), t.chain.adding(t.far.kick, t.state)}
	}
}
