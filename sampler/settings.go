package sampler

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// Settings choose a sampler. The zero value is random-walk Metropolis with
// N(0, I) proposals, and for a Stan program what Stan runs: see [Settings.For].
type Settings struct {
	// Name is one of [Names].
	Name string
	// Scale is σ: one number, or one for each coordinate.
	Scale []float64
	// AutoScale leaves σ to a warm-up. With a Covariance, that finds only the multiplier.
	AutoScale bool
	// Covariance, if given, shapes the kick; a single Scale still multiplies it.
	Covariance [][]float64

	// Proposal is rwm's noise: "normal", "uniform" or "student-t".
	Proposal string
	// DF is the degrees of freedom of "student-t".
	DF float64
	// Weights are the odds with which mwg picks each coordinate; nil means even.
	Weights []float64
	// Cap is the largest norm of malta's gradient; 0 means DefaultCap.
	Cap float64
	// Leapfrogs is the number of steps in hmc's trajectory; 0 means DefaultLeapfrogs.
	Leapfrogs int
	// MaxDepth is how often nuts may double its trajectory; 0 means DefaultMaxDepth.
	MaxDepth int
}

// Each constructor completes a rule that has its name, its scale and normal noise.
var constructors = map[string]func(Settings, rule) (rule, error){
	"rwm": newRandomWalk, "mwg": newGibbs, "ula": newUnadjusted, "mala": newLangevin, "malta": newTruncated,
	"barker": newBarker, "hmc": newHamiltonian, "nuts": newNoUTurn, "independence": newIndependence,
}

// Names lists the samplers.
func Names() []string { return slices.Sorted(maps.Keys(constructors)) }

// For fills in the default that depends on the model: a Stan program's target
// gets nuts, and unless a scale is given, a warm-up.
func (s Settings) For(m *model.Model) Settings {
	if s.Name == "" && m.FromStan() {
		s.Name, s.AutoScale = "nuts", s.AutoScale || len(s.Scale) == 0
	}
	return s
}

// New returns the sampler for a target of that dimension. Under AutoScale it has the scale that a warm-up starts from.
func (s Settings) New(dim int) (Sampler, error) {
	name := cmp.Or(s.Name, "rwm")
	construct, ok := constructors[name]
	if !ok {
		return nil, unknown("sampler", s.Name, Names())
	}
	if err := s.checkOptions(name); err != nil {
		return nil, err
	}
	scale, err := newScale(s.Scale, s.Covariance, dim)
	if err != nil {
		return nil, err
	}
	r, err := construct(s, rule{name: name, scale: scale, law: noise.Law{Family: noise.Normal, Dim: dim}})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// checkOptions refuses what the sampler would ignore.
func (s Settings) checkOptions(name string) error {
	if s.AutoScale && len(s.Scale) > 0 {
		return fault.Inputf("give a scale or leave it to a warm-up, not both")
	}
	for _, option := range []struct {
		given       bool
		flag, owner string
	}{
		{s.Proposal != "", "--proposal", "rwm"},
		{s.DF != 0, "--df", "rwm"},
		{s.Weights != nil, "--weights", "mwg"},
		{s.Cap != 0, "--cap", "malta"},
		{s.Leapfrogs != 0, "--leapfrog", "hmc"},
		{s.MaxDepth != 0, "--max-depth", "nuts"},
	} {
		if option.given && name != option.owner {
			return fault.Inputf("%s goes with --sampler %s, and the sampler here is %s", option.flag, option.owner, name)
		}
	}
	return nil
}

func unknown(what, name string, known []string) error {
	return fault.Inputf("unknown %s %.40q: the choices are %s%s", what, name, strings.Join(known, ", "), fault.Suggest(name, known))
}
