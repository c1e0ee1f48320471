package chain

import (
	"errors"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// An Arithmetic is a way to compute a step. Each is slower than the one before, and reaches further.
type Arithmetic uint8

const (
	// Plain subtracts two float64 log densities.
	Plain Arithmetic = iota
	// Anchored holds the state as an exact anchor plus float64 offsets, and computes increments directly.
	Anchored
	// Extended is Anchored with a separate exponent for each number.
	Extended
	// Exact uses math/big, for formulas whose increments themselves cancel.
	Exact
)

func (a Arithmetic) String() string {
	return [...]string{"plain", "anchored", "extended", "exact"}[a]
}

const (
	// plainTolerance bounds the error in log π under Plain. It perturbs the
	// target by that relative amount, which no simulation can see.
	plainTolerance = 1e-5
	// plainReach is the distance, in steps, to which a float64 state resolves 2⁻²⁰ of a step.
	plainReach = 0x1p32
	// farTolerance bounds the relative error of a log ratio under Anchored and Extended.
	farTolerance = 1e-7
	// offsetReach is the size, in steps, at which an offset is moved into its anchor.
	offsetReach = 0x1p24
)

// The reasons why a chain cannot stand at a point.
var (
	ErrNoDensity  = errors.New("the density is zero, infinite or NaN")
	ErrNoGradient = errors.New("the gradient of the log density is not defined")
	ErrOutOfRange = errors.New("the formula cannot be computed (an exponent passes 1e15, or a difference cancels in over 4000 bits)")
	ErrEscaped    = errors.New("a chain ran past the limit of 1e300")
)

// An outOfRange is an [ErrOutOfRange] that is due to the sampler, and not to the formula.
type outOfRange string

func (e outOfRange) Error() string        { return string(e) }
func (e outOfRange) Is(target error) bool { return target == ErrOutOfRange || target == fault.ErrInput }

func errorAt(cause error, p model.Point) error { return fault.Inputf("%w at %v", cause, p) }
