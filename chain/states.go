package chain

import "math"

// States returns every chain's position, rounded, with one row for each coordinate.
// The rows are the tile's own: they must not be changed, and last until its next step.
func (t *Tile) States() []float64 {
	if t.using[Plain] == len(t.starts) {
		return t.state
	}
	for lane := range t.starts { // between steps the rows of the proposal are free
		for i := range t.chain.Dim() {
			t.proposal[i*t.lanes+lane] = t.coordinate(lane, i)
		}
	}
	return t.proposal
}

// LogDensity returns log π where a chain stands, or NaN unless its arithmetic is Plain.
func (t *Tile) LogDensity(lane int) float64 {
	if t.arithmetic[lane] != Plain {
		return math.NaN()
	}
	return t.carried[lane]
}

func (t *ownTile) States() []float64 {
	if t.anchored == 0 {
		return t.state
	}
	for lane, anchor := range t.anchors[:len(t.starts)] { // the next step overwrites these rows
		copyLane(t.next, t.state, t.lanes, lane)
		for i := range anchor.Dim() {
			t.next[i*t.lanes+lane] = anchor.At(i) + t.offset[i*t.lanes+lane]
		}
	}
	return t.next
}

func (t *ownTile) LogDensity(int) float64 { return math.NaN() }

// Cost is about what a step in this arithmetic costs, in Plain steps.
func (a Arithmetic) Cost() float64 {
	return [...]float64{Plain: 1, Anchored: 4, Extended: 12, Exact: 2e4}[a]
}

// Cost is about the nanoseconds that one evaluation takes, in one lane of a wide tile under Plain.
// It bounds work without a clock, which would let the machine change a result.
func (c *Chain) Cost() float64 {
	if c.own != nil {
		return 2 + 0.15*float64(c.own.Cost()) + 0.8*float64(c.Dim()+c.own.Noise.Len)
	}
	cost := 2 + 0.15*float64(c.Model.Size()) + 0.8*float64(c.Dim())
	if c.traits.Gradient {
		cost *= 2.5
	}
	if c.traits.MaxDepth > 0 {
		cost += 50 + 12*float64(c.Dim())
	}
	if c.BlackBox != nil {
		cost += 500
	}
	return cost
}
