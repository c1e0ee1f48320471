// Package chain runs a sampler on a model, over tiles of chains, at any radius.
//
// States are stored by coordinate: a row holds one coordinate of every chain in
// a tile. Each chain uses the cheapest [Arithmetic] whose rounding error is
// negligible where it stands. That choice and its random stream depend on the
// chain alone, so kernels, tile width and threads never change a result.
package chain

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// MaxThreads is the limit on [Options.Threads].
const MaxThreads = 1024

// Options say how to compute. Only the seed changes a result.
type Options struct {
	Seed uint64
	// Threads is the number of cores to use; 0 means all.
	Threads int
	// Kernels is one of [KernelSets]; "" means the fastest.
	Kernels string
	// TileWidth is the number of chains that advance together; 0 fits it to the cache.
	TileWidth int
	// Progress, if given, hears of long work, from any goroutine.
	Progress func(task string, done, total int64)
}

// KernelSets lists the kernel sets that this processor runs, fastest first.
func KernelSets() []string {
	var names []string
	for _, set := range kernel.Available() {
		names = append(names, set.Name())
	}
	return names
}

// A Chain is a sampler on a model. It is safe for concurrent use.
type Chain struct {
	Model   *model.Model
	Sampler sampler.Sampler
	Options Options
	// Adapted means that the scale comes from a warm-up. Bulk is then what that saw, if it settled.
	Adapted bool
	Bulk    *Bulk
	// Fitted means that the scale comes from the warm-up of a finished run.
	Fitted bool
	// BlackBox is nil for a model with a formula.
	BlackBox *BlackBox

	kernels     *kernel.Set
	traits      sampler.Traits
	sizes       []float64 // of a step, in each coordinate
	warming     bool      // the scale is an input
	onlyPlain   bool
	differences bool
	programs    *programs
	own         *ownPrograms // nil unless the model is a chain of the user's own
}

// New returns the chain. Its programs are compiled as they are needed.
func New(m *model.Model, s sampler.Sampler, options Options) (*Chain, error) {
	if options.Threads < 0 || options.Threads > MaxThreads {
		return nil, fault.Inputf("the number of threads must be from 1 to the limit of %d, not %d", MaxThreads, options.Threads)
	}
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
	}
	for _, set := range kernel.Available() {
		if options.Kernels == "" || options.Kernels == set.Name() {
			return (&Chain{Options: options, kernels: set}).trusting(m, s)
		}
	}
	return nil, fault.Inputf("the kernels %.40q are not available here: the choices are %s", options.Kernels, strings.Join(KernelSets(), ", "))
}

// With returns the chain of another model or sampler, under the same options and trust.
func (c *Chain) With(m *model.Model, s sampler.Sampler) *Chain {
	other := &Chain{Model: m, Sampler: s, Options: c.Options, BlackBox: c.BlackBox, kernels: c.kernels, onlyPlain: c.onlyPlain, differences: c.differences, traits: s.Traits(), sizes: s.Scale().Sizes(), programs: newPrograms(m, s)}
	other.own = newOwnPrograms(m, other.sizes)
	return other
}

// InFloat64 returns the chain as other samplers run it: in Plain arithmetic wherever it stands, however that rounds.
func (c *Chain) InFloat64() *Chain {
	plain := *c
	plain.onlyPlain = true
	return &plain
}

// OnlyFloat64 reports whether the chain came from [Chain.InFloat64].
func (c *Chain) OnlyFloat64() bool { return c.onlyPlain }

// Dim is the number of coordinates.
func (c *Chain) Dim() int { return c.Model.Dim() }

// Key returns the key of the random stream for one purpose.
func (c *Chain) Key(purpose string) noise.Key { return noise.Key(c.Options.Seed).Named(purpose) }

// TileWidth is the width at which to run that many chains.
func (c *Chain) TileWidth(chains int) int {
	width := c.Options.TileWidth
	if width <= 0 {
		// Wide rows spread the cost of a kernel call. They narrow to stay in the
		// second-level cache, and only a very large model goes below 32 lanes.
		const cache = 512 << 10
		bytesPerLane := 8 * (c.scratchRows() + 3*c.Dim() + 8)
		width = max(min(256, cache/bytesPerLane)&^31, min(32, 16*cache/bytesPerLane), 1)
	}
	return kernel.Pad(min(width, (chains+c.Options.Threads-1)/c.Options.Threads))
}

func (c *Chain) scratchRows() int {
	if c.own != nil {
		return c.own.plainStep().Rows() + c.own.Noise.Len
	}
	return c.programs.near().step.Rows()
}
