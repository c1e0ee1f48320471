package burnin

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

var (
	problemCount = flag.Int("problems", 0, "compare predictions with full simulations on this many generated problems")
	problemSeed  = flag.Uint64("problem-seed", 1, "the seed of the generated problems")
	onlyProblem  = flag.Int("problem", -1, "run only the problem of this number")
)

// A problem is a density of U and V, in which a step has about unit size, and a start from which it takes about so many steps.
type problem struct {
	*rand.Rand
	steps   float64
	logPDF  string
	from    [2]float64
	sampler sampler.Settings
	own     *model.Model // in place of the density
	ball    float64
}

func (p *problem) between(low, high float64) float64 {
	return math.Round(100*(low+(high-low)*p.Float64())) / 100
}

func (p *problem) at(radius float64) {
	sin, cos := math.Sincos(2 * math.Pi * p.Float64())
	p.from = [2]float64{radius * cos, radius * sin}
}

func (p *problem) use(names ...string) {
	if p.sampler.Name = names[p.IntN(len(names))]; p.sampler.Name == "uniform" {
		p.sampler = sampler.Settings{Proposal: "uniform"}
	}
}

var kinds = []struct {
	name string
	draw func(*problem)
}{
	{"normal", func(p *problem) {
		p.use("rwm", "uniform", "mwg", "barker", "malta")
		p.logPDF = fmt.Sprintf("-U^2/2 - %g*V^2/2", p.between(0.3, 4))
		p.at(0.3 * p.steps)
	}},
	{"valley", func(p *problem) {
		p.use("rwm", "uniform", "barker")
		p.logPDF = fmt.Sprintf("-U^2/2 - V^2/%g", p.between(20, 200))
		p.at(0.25 * p.steps)
	}},
	{"stretched", func(p *problem) {
		p.use("rwm", "mala", "ula", "barker", "mwg", "hmc")
		power := p.between(0.55, 0.9)
		p.logPDF = fmt.Sprintf("-(1 + U^2 + %g*V^2)^(%g/2)", p.between(1, 9), power)
		p.at(math.Pow(p.steps*power*(2-power)/2, 1/(2-power)))
	}},
	{"slide", func(p *problem) {
		p.use("rwm", "uniform", "mwg", "mala", "barker")
		p.logPDF = fmt.Sprintf("-%g*abs(U) - %g*abs(V)", p.between(1.2, 4), p.between(0.3, 1))
		p.at(0.1 * p.steps)
	}},
	{"student", func(p *problem) {
		p.use("rwm", "mala", "barker", "uniform")
		p.steps /= 3
		freedom := p.between(2, 12)
		p.logPDF = fmt.Sprintf("-%g*log(1 + (U^2 + %g*V^2)/%g)", freedom/2+1, p.between(1, 6), freedom)
		p.at(math.Sqrt(p.steps * freedom / 2))
	}},
	{"mixture", func(p *problem) {
		p.use("rwm", "uniform")
		a, power := p.between(4, 16), p.between(0.4, 1)
		p.logPDF = fmt.Sprintf("log_sum_exp(-(%[1]g*U^2 + V^2)^%[2]g/2, -(U^2 + %[1]g*V^2)^%[2]g/2)", a, power)
		p.at(min(0.25*p.steps, math.Pow(p.steps*power/2, 1/(2-2*power))))
	}},
	{"narrowing ridge", func(p *problem) {
		p.use("rwm", "uniform")
		p.logPDF = fmt.Sprintf("-U^2 - V^2 - %g*U^2*V^2", p.between(0.2, 2))
		p.from = [2]float64{math.Pow(p.steps, 2.0/3), p.between(-100, 100)}
	}},
	{"unknown deviation", func(p *problem) {
		p.use("rwm", "uniform", "mala")
		p.steps /= 2
		count := p.between(15, 80)
		unit := 1 / math.Sqrt(count)
		p.logPDF = fmt.Sprintf("-%[1]g*%.3[2]g*V - %[1]g/2*(1 + (%.3[2]g*U)^2)*exp(-2*%.3[2]g*V)", count, unit)
		radius := math.Sqrt(p.steps * count / 3)
		p.from = [2]float64{radius, math.Log(radius*unit) / unit}
	}},
	{"banana", func(p *problem) {
		p.use("rwm", "uniform")
		bend := p.between(0.05, 0.5)
		p.logPDF = fmt.Sprintf("-U^2/2 - (V - %g*U^2)^2/2", bend)
		u := math.Cbrt(p.steps/4) / bend / 2
		p.from = [2]float64{u, bend*u*u + p.between(-50, 50)}
	}},
	{"product of students", func(p *problem) {
		p.use("rwm", "mala")
		p.steps /= 3
		freedom := p.between(3, 8)
		p.logPDF = fmt.Sprintf("-%[1]g*(log(1 + U^2/%[2]g) + log(1 + V^2/%[2]g))", (freedom+1)/2, freedom)
		p.at(math.Sqrt(p.steps * freedom / 2))
	}},
	{"small steps", func(p *problem) {
		p.use("mala", "ula", "rwm", "barker")
		width := math.Round(math.Sqrt(p.steps / 12))
		p.logPDF, p.ball = fmt.Sprintf("-(U^2 + %g*V^2)/(2*%g^2)", p.between(1, 5), width), 4*width
		p.at(width * p.between(30, 100))
	}},
	{"tandem queue", func(p *problem) {
		p.own = must(catalog.Model("tandem", map[string]string{"arrival": "1", "service": fmt.Sprintf("%g,%g", p.between(1.3, 4), p.between(1.3, 4))}))
		p.from = [2]float64{math.Round(p.steps * p.between(0.01, 0.1)), math.Round(p.steps * p.between(0, 0.1))}
	}},
}

// generate turns, shifts, rescales and pads a problem of the next kind.
func generate(seed uint64, number int) (c *chain.Chain, from model.Point, ball float64, description string) {
	kind := kinds[number%len(kinds)]
	p := &problem{Rand: rand.New(rand.NewPCG(seed, uint64(number))), ball: 12}
	p.steps = 4e4 * math.Pow(4, p.Float64())
	kind.draw(p)
	if p.own != nil {
		return must(chain.New(p.own, must(sampler.Settings{}.On(p.own)), chain.Options{Seed: seed})), model.NewPoint(p.from[:]...), 3, kind.name
	}
	unit, angle, padding := math.Pow(10, p.between(-2, 2)), p.between(0, 6.28)*float64(p.IntN(2)), []int{0, 0, 1, 3}[p.IntN(4)]
	sin, cos := math.Sincos(angle)
	shift := [2]float64{p.between(-3, 3) * unit, p.between(-3, 3) * unit}
	turned := func(a, b float64) string {
		return fmt.Sprintf("((%v*(x1 - %v) + %v*(x2 - %v))/%v)", a, shift[0], b, shift[1], unit)
	}
	logPDF := strings.NewReplacer("U", turned(cos, sin), "V", turned(-sin, cos)).Replace(p.logPDF)
	start := []float64{shift[0] + unit*(cos*p.from[0]-sin*p.from[1]), shift[1] + unit*(sin*p.from[0]+cos*p.from[1])}
	for i := range padding {
		logPDF, start = logPDF+fmt.Sprintf(" - (x%d/%v)^2/2", 3+i, unit), append(start, 0)
	}
	step := p.between(0.6, 1.3)
	switch p.sampler.Name {
	case "hmc":
		step, p.sampler.Leapfrogs = step/3, 3
	case "malta":
		p.sampler.Cap = 1 / unit
	case "mwg":
		step *= 1.5
	case "":
		step *= 1.7
	}
	p.sampler.Scale = []float64{step * unit}
	m := must(model.Formula{LogPDF: logPDF}.Compile())
	c = must(chain.New(m, must(p.sampler.New(m.Dim())), chain.Options{Seed: seed}))
	return c, model.NewPoint(start...), p.ball * unit, fmt.Sprintf("%s: %s from %.4g, turned by %g, padded by %d, under %v in units of %.3g", kind.name, p.logPDF, p.from, angle, padding, c.Sampler, unit)
}

// compare returns the relative error of the predicted median, and the share of full runs within the predicted range.
func compare(t *testing.T, seed uint64, number int, precision float64) (miss, covered float64) {
	c, from, ball, description := generate(seed, number)
	predicted := must(Estimate(t.Context(), c, Request{From: from, Ball: &ball, Mode: Predict}))
	steps := predicted.Steps
	if !steps.High.Known() {
		t.Errorf("%d %s: %s: %s", number, description, predicted.Outcome, predicted.Reason)
		return math.Inf(1), 0
	}
	chains := int(min(max(math.Pow(0.4*math.Log(float64(steps.High/steps.Low))/precision, 2), 2/precision), 5000))
	full := must(newSimulation(c, goal{Goal: ensemble.Goal{Radius: ball}, model: c.Model}, []model.Point{from}, chains, c.Key("full")))
	for len(full.Running) > chains/25 {
		if err := full.Round(t.Context(), 4096); err != nil {
			t.Fatal(err)
		}
		for i, traveller := range full.Travellers {
			full.runs[i].steps = float64(traveller.Steps)
		}
		if full.Steps > 20*int64(steps.High) {
			break
		}
	}
	sorted := full.sample().sorted()
	median := quantile(sorted, 0.5)
	miss = float64(steps.Median)/median - 1
	covered = float64(sort.SearchFloat64s(sorted, float64(steps.High)+0.5)-sort.SearchFloat64s(sorted, float64(steps.Low)-0.5)) / float64(chains)
	t.Logf("%2d off by %+5.2f%% ± %.2f%%, covers %.0f%% of %d, median %.0f, by %v: %s", number, 100*miss,
		100*math.Hypot(float64(steps.MedianStdErr), quantileError(sorted, 0.5))/median, 100*covered, chains, median, predicted.Methods, description)
	return math.Abs(miss), covered
}

// The default sample is a few of the cheaper kinds, with few chains.
func TestPredictionsAgainstFullSimulations(t *testing.T) {
	numbers, precision := []int{0, 2, 3, 6, 11}, 0.02
	if *onlyProblem >= 0 {
		numbers, precision = []int{*onlyProblem}, 0.01
	} else if *problemCount > 0 {
		numbers, precision = nil, 0.01
		for number := range *problemCount {
			numbers = append(numbers, number)
		}
	}
	var misses []float64
	near, coverage := 0, 0.0
	for _, number := range numbers {
		miss, covered := compare(t, *problemSeed, number, precision)
		if misses, coverage = append(misses, miss), coverage+covered/float64(len(numbers)); miss <= 0.05 {
			near++
		}
	}
	t.Logf("%d of %d medians are within 5%%, half within %.2f%% and all within %.1f%%; the ranges cover %.1f%% of the runs",
		near, len(numbers), 100*quantile(sortedCopy(misses), 0.5), 100*slices.Max(misses), 100*coverage)
	if 10*near < 9*len(numbers) || slices.Max(misses) > 0.25 || coverage < 0.85 || coverage > 0.95 {
		t.Error("want nine in ten within 5%, all within 25%, and a coverage from 85% to 95%")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
