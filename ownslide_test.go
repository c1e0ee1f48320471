package fluidlim_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// network takes the rates of its events, and for each the condition, and the queues that a job leaves and joins. Queue 0 is the outside.
func network(queues int, rates string, events ...string) fluidlim.Problem {
	step := fmt.Sprintf("vector[%d] x_next = x; int event = categorical_rng([%s]' / sum([%[2]s]));", queues, rates)
	for k, event := range events {
		var from, to int
		move, condition, _ := strings.Cut(event, " if ")
		must(fmt.Sscanf(move, "%d to %d", &from, &to))
		conditions, changes := []string{fmt.Sprint("event == ", k+1)}, ""
		if from > 0 {
			conditions, changes = append(conditions, fmt.Sprintf("x[%d] > 0", from)), fmt.Sprintf("x_next[%d] = fmax(x[%[1]d] - 1, 0);", from)
		}
		if to > 0 {
			changes += fmt.Sprintf("x_next[%d] += 1;", to)
		}
		if condition != "" {
			conditions = append(conditions, condition)
		}
		step += fmt.Sprintf("if (%s) { %s }", strings.Join(conditions, " && "), changes)
	}
	return own(fmt.Sprintf("vector<lower=0>[%d] x;", queues), step)
}

// luKumar and rybkoStolyar are stable if the two classes with priority, served at this rate, have a load below 1 together.
func luKumar(rate string) fluidlim.Problem {
	return network(4, "1, 10, "+rate+", 10, "+rate, "0 to 1", "1 to 2 if x[4] == 0", "2 to 3", "3 to 4 if x[2] == 0", "4 to 0")
}

func rybkoStolyar(rate string) fluidlim.Problem {
	return network(4, "1, 1, 8, "+rate+", 8, "+rate, "0 to 1", "0 to 3", "1 to 2 if x[4] == 0", "2 to 0", "3 to 4 if x[2] == 0", "4 to 0")
}

// feedback sends half of the jobs that leave the third station back to the first, so each station sees twice the arrivals.
func feedback(arrival string) fluidlim.Problem {
	return network(3, arrival+", 4, 3, 2.5, 2.5", "0 to 1", "1 to 2", "2 to 3", "3 to 1", "3 to 0")
}

// quadrantWalk is on the x axis a quarter of the time, where its mean step is a. So it slides at (a − 0.3)/4.
func quadrantWalk(onAxis string) fluidlim.Problem {
	return own(onQuadrant, `real x_next = x == 0 ? bernoulli_rng(0.3) : fmax(x + 2 * bernoulli_rng(y == 0 ? (1 + `+onAxis+`) / 2.0 : 0.45) - 1, 0);
		real y_next = y == 0 ? bernoulli_rng(0.3) : fmax(y + 2 * bernoulli_rng(x == 0 ? 0.5 : 0.45) - 1, 0);`)
}

// Each of y and z is 0 half of the time, so x slides along its edge at (push − 3)/16.
func edgeWalk(push string) fluidlim.Problem {
	return own(onQuadrant+" real<lower=0> z;", `real x_next = fmax(x + 2 * bernoulli_rng(y == 0 && z == 0 ? 0.5 + `+push+` / 8.0 : 0.375) - 1, 0);
		real y_next = fmax(y + 2 * bernoulli_rng(1.0 / 3) - 1, 0); real z_next = fmax(z + 2 * bernoulli_rng(1.0 / 3) - 1, 0);`)
}

// pushed is a walk with normal steps, in which what the face y = 0 takes from y is added to x, times a factor. It slides at (factor − 1)/2.
func pushed(factor string) fluidlim.Problem {
	return own(onQuadrant, "real free = normal_rng(y - 0.5, 1); real y_next = fmax(free, 0); real x_next = fmax(normal_rng(x - 0.5, 1) + "+factor+" * fmax(-free, 0), 0);")
}

func joinShorter(arrival string) fluidlim.Problem {
	return network(2, arrival+", "+arrival+", 2, 3", "0 to 1 if x[1] <= x[2]", "0 to 2 if x[1] > x[2]", "1 to 0", "2 to 0")
}

func TestOwnFlowsSlide(t *testing.T) {
	for name, c := range map[string]struct {
		problem           fluidlim.Problem
		from              string
		ball, time, cycle float64
	}{
		"a station empties, and then the other": {example("tandem"), "1,1", 0, 12, 0},
		"to a ball":                             {example("tandem"), "1,1", 0.5, 9, 0},
		"along an axis":                         {quadrantWalk("0.1"), "2,1", 0, 30, 0},
		"with normal steps":                     {pushed("0.5"), "2,1", 0, 6, 0},
		"a face, and then an edge":              {edgeWalk("1"), "2,1,0", 0, 3 + 1.25*8, 0},
		"level queues lose 3/9 a step":          {joinShorter("2"), "3,3", 0, 18, 0},
		"endless cycles":                        {luKumar("2.5"), "1,0,0,0", 0, 104, 2.0 / 3},
		"bounds other than 0":                   {own("real<lower=-7> x; real<upper=3> y;", "real x_next = fmax(normal_rng(x - 0.5, 1), -7); real y_next = fmin(normal_rng(y + 0.25, 1), 3);"), "1,-1", 0, 4, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			branches := must(fluidlim.Flow(t.Context(), c.problem, point(c.from), c.ball, fluidlim.Settings{})).Branches
			if len(branches) != 1 || !branches[0].Slides || branches[0].Cycle.Known() != (c.cycle > 0) {
				t.Fatalf("got %+v", branches)
			}
			b := branches[0]
			checkNear(t, "the time", b.Time, c.time, 4*float64(b.TimeStdErr))
			checkNear(t, "its error", b.TimeStdErr, 0, 0.03*c.time)
			if c.cycle > 0 { // the traffic equations give each velocity exactly
				checkNear(t, "the factor of a cycle", b.Cycle, c.cycle, 1e-9)
			}
		})
	}
}

// With only the first and third queues full, whichever is served first blocks the other.
func TestAFaceCanLeadTwoWays(t *testing.T) {
	one := must(fluidlim.Flow(t.Context(), rybkoStolyar("2.5"), point("1,0,2,0"), 0.1, fluidlim.Settings{Threads: 1})).Branches
	if len(one) != 2 || one[0].Ending != flow.Arrives || one[1].Ending != flow.Arrives || (one[0].Path[1][1] > 0) == (one[1].Path[1][1] > 0) {
		t.Fatalf("got %+v", one)
	}
	three := must(fluidlim.Flow(t.Context(), rybkoStolyar("2.5"), point("1,0,2,0"), 0.1, fluidlim.Settings{Threads: 3})).Branches
	if !reflect.DeepEqual(one[0].Path, three[0].Path) || one[0].TimeStdErr != three[0].TimeStdErr {
		t.Error("the threads changed the path")
	}
}

func TestVerdictsOnFaces(t *testing.T) {
	for name, c := range map[string]struct {
		problem fluidlim.Problem
		want    stability.Ergodicity
		where   string  // of the finding
		time    float64 // to halve, if it is known
	}{
		"tandem":              {example("tandem", "arrival", "1.9"), stability.Geometric, "", 0},
		"tandem, overloaded":  {example("tandem", "arrival", "2.1"), stability.NotErgodic, "waiting[2] rises without bound", 0},
		"feedback":            {feedback("1.3"), stability.Geometric, "", 0},
		"feedback overloads":  {feedback("1.6"), stability.NotErgodic, "x[2] rises without bound", 0},
		"quadrant":            {quadrantWalk("0.25"), stability.Geometric, "", 40},
		"out along an axis":   {quadrantWalk("0.35"), stability.NotErgodic, "x rises without bound", 0},
		"out along an edge":   {edgeWalk("3.9"), stability.NotErgodic, "x rises without bound", 0},
		"normal steps":        {pushed("0.7"), stability.Geometric, "", 0},
		"normal steps, out":   {pushed("1.3"), stability.NotErgodic, "x rises without bound", 0},
		"the shorter queue":   {joinShorter("4"), stability.Geometric, "", 0},
		"both queues, level":  {joinShorter("5.5"), stability.NotErgodic, "x[1] rises and x[2] rises without bound", 0},
		"a cycle that grows":  {rybkoStolyar("1.7"), stability.NotErgodic, "by turns", 0},
		"a face keeps it all": {own(onQuadrant, "real x_next = y == 0 ? x + 1 : fmax(x - bernoulli_rng(0.5), 0); real y_next = fmax(y - 1, 0);"), stability.NotErgodic, "x rises", 0},
		"descent by signs":    {own(onPlane, "real x_next = x - (normal_rng(x, 1) > 0 ? 1 : -1); real y_next = y - (normal_rng(y, 1) > 0 ? 1 : -1);"), stability.Geometric, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := must(fluidlim.Analyze(t.Context(), c.problem, fluidlim.Settings{}))
			if stable := c.want == stability.Geometric; r.Ergodicity != c.want || *r.Serious == stable || *r.Fluid.Stable != stable || r.Fluid.Time.Known() != stable {
				t.Fatalf("%s with %+v, because %q", r.Ergodicity, r.Fluid.Time, r.Reasons)
			}
			if (c.where == "") != (len(r.Findings) == 0) || c.where != "" && !strings.Contains(r.Findings[0].Where, c.where) {
				t.Errorf("the findings are %+v", r.Findings)
			}
			if c.time > 0 {
				checkNear(t, "the longest time", r.Fluid.Time, c.time, 1e-3*c.time)
			}
		})
	}
}

func TestStabilityAloneGivesNoRate(t *testing.T) {
	r := must(fluidlim.Analyze(t.Context(), luKumar("2.5"), fluidlim.Settings{}))
	if r.Ergodicity != stability.Inconclusive || r.Fluid.Stable == nil || !*r.Fluid.Stable || r.Beta != 0 || math.IsNaN(float64(r.Fluid.Time)) {
		t.Errorf("%s with β = %v and %+v, because %q", r.Ergodicity, r.Beta, r.Fluid, r.Reasons)
	}
}

func TestAStepFunctionSlides(t *testing.T) {
	walk := fluidlim.Problem{Model: must(model.StepFunction{
		Parameters: []string{"x", "y"}, Lower: []float64{0, 0}, Normals: 2,
		Step: func(next, x, normal, _ []float64) {
			free := x[1] - 0.5 + normal[1]
			next[0], next[1] = max(x[0]-0.5+normal[0]+1.5*max(-free, 0), 0), max(free, 0)
		},
	}.Compile())}
	if r := must(fluidlim.Analyze(t.Context(), walk, fluidlim.Settings{})); r.Ergodicity != stability.NotErgodic || r.Slowest[1] != 0 {
		t.Errorf("%s along %v, because %q", r.Ergodicity, r.Slowest, r.Reasons)
	}
}

// In each of these, a burst on the face suggests a verdict that is wrong or cannot be known.
func TestTrapsOnFacesAreInconclusive(t *testing.T) {
	const down = "real y_next = fmax(y + 2 * bernoulli_rng(0.3) - 1, 0); "
	along := func(step string) fluidlim.Problem {
		return own(onQuadrant, down+"real x_next = fmax(x + std_normal_rng() + ("+step+"), 0);")
	}
	for name, problem := range map[string]fluidlim.Problem{
		"a critical axis":              quadrantWalk("0.3"),
		"a critical cycle":             luKumar("2"),
		"a rare long jump on the face": along("y == 0 && uniform_rng(0, 1) < 1e-10 ? 1e11 : -0.5"),
		"the same, beside the face":    along("y == 3 && uniform_rng(0, 1) < 1e-10 ? 1e13 : -0.5"),
		"heavy tails on the face":      along("y == 0 ? student_t_rng(30, -0.5, 1) : -0.5"),
		"heavy tails beside it":        along("y == 4 ? student_t_rng(30, -0.5, 1) : -0.5"),
		"the face turns far out":       along("y == 0 && x > 1e14 ? 3 : -0.5"),
		"and turns back":               along("y == 0 && x < 1e14 ? 3 : -0.5"),
		"a pull that fades on it":      own(onQuadrant, "real y_next = fmax(y - 1, 0); real x_next = abs(normal_rng(x - (y == 0 ? (1 + x)^-0.05 : 1), 1));"),
		"a rare reset":                 own(onQuadrant, down+"real x_next = y == 0 ? (uniform_rng(0, 1) < 1e-12 ? 0 : x + 3) : fmax(x - 1, 0);"),
		"a second layer":               own(onQuadrant, "real y_next = y == 500 ? y : fmax(y + 2 * bernoulli_rng(0.3) - 1, 0); real x_next = fmax(normal_rng(x + (y == 500 ? 1 : -1), 1), 0);"),
		"a face that repels":           own(onQuadrant, "real y_next = y == 0 ? 0 : fmax(y + normal_rng(x > y ? 1 : -1, 0.1), 0); real x_next = fmax(normal_rng(x + (y == 0 ? 1 : -2), 1), 0);"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := must(fluidlim.Analyze(t.Context(), problem, fluidlim.Settings{}))
			if r.Ergodicity != stability.Inconclusive {
				t.Errorf("%s, because %q", r.Ergodicity, r.Reasons)
			}
		})
	}
}
