package flow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A stepper is the integrator's memory within one smooth piece.
type stepper struct {
	size     float64
	stiff    bool
	jacobian *mat.Dense
	age      int // steps taken since the jacobian was measured
}

// maxChange bounds the field's change over a step, so that none passes a jump or leaves a valley unseen.
const maxChange = 0.3

// maxJacobianDim keeps the dense Jacobian to 8 MB. Above it, a stiff flow runs out of steps.
const maxJacobianDim = 1000

// rate is the ODE in the variables of one step: the direction, then the growth
// of the log radius, then the time in units of pace.
func (t *tracer) rate(v drift.Velocity, growth float64) []float64 {
	slowness := 0.0
	if v.Moves() {
		slowness = math.Exp(min((1+t.field.Beta)*growth+t.here.LogSpeed-v.LogSpeed, 100))
	}
	return append(v.Turning(), v.Climb(), slowness)
}

// pace is the time that a unit of the parameter takes here.
func (t *tracer) pace() float64 { return math.Exp((1+t.field.Beta)*t.logRadius - t.here.LogSpeed) }

// advance tries one step. If the path reaches a jump, it returns the field just beyond.
func (t *tracer) advance() (*drift.Velocity, error) {
	dim := len(t.here.Direction)
	if t.stiff && dim <= maxJacobianDim && (t.jacobian == nil || 4*t.age >= dim) {
		if err := t.measureJacobian(); err != nil {
			return nil, err
		}
	}

	var readings []drift.Velocity
	var err error
	rate := func(y []float64) []float64 {
		v := t.here
		if err == nil && !floats.HasNaN(y) {
			v, err = t.field.At(sphere.Unit(y[:dim]))
		}
		readings = append(readings, v)
		return t.rate(v, y[dim])
	}
	slope := t.rate(t.here, 0)
	end, errors := rosenbrock(rate, append(slices.Clone(t.here.Direction), 0, 0), slope, t.jacobian, t.size)
	rate(end)
	if err != nil {
		return nil, err
	}
	last, there := readings[2], readings[3] // two estimates of the end, which show how fast the field turns
	t.stiff = t.stiff || t.size*sphere.Distance(last.Turning(), there.Turning()) > sphere.Distance(last.Direction, there.Direction)

	growth, elapsed := end[dim], end[dim+1]*t.pace()
	if t.stalled {
		errors[dim+1] = 0
	} else {
		errors[dim+1] *= t.pace() / (t.time + t.pace())
	}
	// Far inside the starting radius, only the direction that the path tends to matters.
	excess := floats.Norm(errors, 2) / min(t.tolerance*math.Exp(max(-t.logRadius-2, 0)), 1e-3)
	for _, v := range readings {
		excess = max(excess, math.Pow(v.Difference(t.here)/maxChange, 3))
	}
	switch {
	case !(excess <= 1):
		return t.retreat(slope[:dim], excess)
	case t.logRadius+growth < t.target-1e-7:
		t.size *= (t.target - t.logRadius) / growth
		return nil, nil
	}
	t.here, t.logRadius, t.time, t.age = there, t.logRadius+growth, t.time+elapsed, t.age+1
	t.record()
	t.size = min(t.size*min(0.9/math.Cbrt(excess), 5), 4)
	if above := t.logRadius - t.target; above < 4 { // do not step over a dip into the ball
		t.size = min(t.size, max(2*above, 0.1))
	}
	return nil, nil
}

// retreat shortens a failed step. If a jump lay in its way, the path closes in on that, and then meets it.
func (t *tracer) retreat(turning []float64, excess float64) (*drift.Velocity, error) {
	ahead, err := t.field.At(sphere.Nudge(t.here.Direction, t.size, turning))
	if err != nil {
		return nil, err
	}
	before, after, found, err := t.findJump(ahead)
	if !found || err != nil {
		if t.size /= 5; excess < 90 {
			t.size *= 4.5 / math.Cbrt(excess)
		}
		if t.age > 0 {
			t.jacobian = nil
		}
		return nil, err
	}
	distance := sphere.Distance(t.here.Direction, before.Direction) / floats.Norm(turning, 2)
	if distance*(distance+before.Difference(t.here)) > t.tolerance {
		t.size = min(0.9*distance, t.size/2)
		return nil, nil
	}
	t.here, t.logRadius, t.time = before, t.logRadius+distance*t.here.Climb(), t.time+distance*t.pace()
	t.record()
	return &after, nil
}

// measureJacobian takes finite differences. A column that straddles a jump stays
// zero: taken for a steep slope, it would let the path slide where no chain does.
func (t *tracer) measureJacobian() error {
	dim, slope := len(t.here.Direction), t.rate(t.here, 0)
	t.jacobian, t.age = mat.NewDense(dim+2, dim+2, nil), 0
	t.jacobian.Set(dim+1, dim, 1+t.field.Beta)
	for i := range dim {
		for _, nudge := range []float64{1e-7, 1e-10, 1e-13} {
			v, err := t.field.At(sphere.Nudge(t.here.Direction, nudge, sphere.Axis(dim, i)))
			if err != nil {
				return err
			}
			if v.Difference(t.here) <= t.field.Threshold {
				column := t.rate(v, 0)
				floats.Sub(column, slope)
				t.jacobian.SetCol(i, sphere.Scaled(1/nudge, column))
				break
			}
		}
	}
	return nil
}
