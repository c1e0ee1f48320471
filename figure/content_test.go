package figure

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/scene"
)

func TestLevelCurvesLieOnTheirLevels(t *testing.T) {
	s := within(t, formula("-(x^2 + 4*y^2)/2"), 3)
	levels := must(s.stage.Levels(t.Context(), s.plane))
	if len(levels.Levels) < 6 {
		t.Fatalf("%d levels", len(levels.Levels))
	}
	for _, level := range levels.Levels {
		curve, area := level.Curves[0], 0.0
		for i, p := range curve[1:] {
			area += (curve[i][0]*p[1] - curve[i][1]*p[0]) / 2
			if depth := (p[0]*p[0] + 4*p[1]*p[1]) / 2; max(math.Abs(p[0]), math.Abs(p[1])) < 3 && math.Abs(depth-level.Depth) > 1e-3 {
				t.Fatalf("the curve at depth %g passes %v, where that is %g", level.Depth, p, depth)
			}
		}
		// An ellipse that fits has the area π·depth, and runs anticlockwise.
		if len(level.Curves) != 1 || curve[0] != last(curve) || level.Depth < 4 && math.Abs(area/math.Pi/level.Depth-1) > 0.01 {
			t.Errorf("depth %g: %d curves, with area %g", level.Depth, len(level.Curves), area)
		}
	}
	if p := Levels(levels).Panels[0]; p.X.High-p.X.Low != p.Y.High-p.Y.Low {
		t.Errorf("unequal axes %v and %v", p.X, p.Y)
	}
}

func TestTheWedgeHasFourPeaks(t *testing.T) {
	areas := drawn(within(t, example("wedge"), 4).levels().Panels[0], Areas)
	for _, peak := range areas[len(areas)-4:] { // near (±2, ±1)
		if apart(Point{math.Abs(peak[0][0]), math.Abs(peak[0][1])}, Point{2, 1}) > 0.3 {
			t.Errorf("a top curve passes %v", peak[0])
		}
	}
}

func TestArrowsPointDownTheMixturesSides(t *testing.T) {
	f := within(t, example("gaussian-mixture"), 100).field()
	descent := func(x, y float64) Point {
		switch gap := math.Abs(x) - math.Abs(y); {
		case math.Abs(gap) < 1e-9:
			return Point{-x, -y}
		case gap < 0:
			return Point{-16 * x, -y}
		}
		return Point{-x, -16 * y}
	}
	for i, angle := range []float64{1e-6, 0.05, 1e-3} {
		checkArrows(t, f.Panels[i], angle, descent)
	}
	cones := drawn(f.Panels[2], Lines, orange)
	if len(cones) != 4 || slices.ContainsFunc(cones, func(c []Point) bool { return math.Abs(math.Abs(c[1][0]/c[1][1])-1) > 1e-6 }) {
		t.Errorf("singular cones %v", cones)
	}
	if title := f.Panels[2].Title.String(); title != "Limit Δ_∞, β = 0 (full arrow: 0.4)" { // σ/√(2π)
		t.Error(title)
	}
}

func TestAQueueNetworkHasNoGradientOrLevels(t *testing.T) {
	s := within(t, example("tandem"), 1000)
	f := s.field()
	for _, p := range f.Panels {
		checkArrows(t, p, 1e-6, func(_, _ float64) Point { return Point{1 - 3, 3 - 2} })
	}
	if _, err := s.stage.Levels(t.Context(), s.plane); len(f.Panels) != 2 || f.Panels[0].X.Low != 0 || !errors.Is(err, fluidlim.ErrInput) {
		t.Errorf("%d panels from %g, and for levels %v", len(f.Panels), f.Panels[0].X.Low, err)
	}
}

func TestPathsCloseOnTheFlow(t *testing.T) {
	const radius = 10000
	f := within(t, example("wedge"), 4).paths(scene.Course{Radii: []float64{100, radius}})
	var furthest []float64
	for _, p := range f.Panels {
		chains, most := drawn(p, Lines, chainColours...), 0.0
		for _, path := range chains {
			for i, at := range path { // the limit comes straight in, and arrives at the end
				left := 1 - float64(i)/float64(len(path)-1)
				most = max(most, apart(at, Point{left * path[0][0], left * path[0][1]}))
			}
			if math.Abs(apart(path[0], Point{})-1) > 1e-9 {
				t.Errorf("a chain starts at %v", path[0])
			}
		}
		if furthest = append(furthest, most); len(chains) != 24 {
			t.Errorf("%d chains", len(chains))
		}
	}
	// Half the steps move, so the noise at time √(2π) has a deviation of about 1.1/√r. The largest of 24 is within five.
	if furthest[1] > 5*1.1/math.Sqrt(radius) || furthest[0] < 4*furthest[1] {
		t.Errorf("the chains stray by %v", furthest)
	}
}

func TestPathsBranchOffADiagonal(t *testing.T) {
	f := within(t, example("gaussian-mixture"), 4).paths(scene.Course{Starts: [][]float64{{1, 1}}, Radii: []float64{2000}, Chains: 48, Odds: true})
	limits, above := drawn(f.Panels[0], Lines, black), 0
	if a, b := limits[0][100], limits[1][100]; len(limits) != 2 || apart(a, Point{b[1], b[0]}) > 1e-3 || math.Abs(a[0]-a[1]) < 0.3 {
		t.Fatalf("%d branches, through %v and %v", len(limits), a, b)
	}
	for _, path := range drawn(f.Panels[0], Lines, chainColours...) {
		if min(apart(path[100], limits[0][100]), apart(path[100], limits[1][100])) > 0.1 || apart(last(path), Point{}) > 0.2 {
			t.Errorf("a chain passes %v and ends at %v", path[100], last(path))
		}
		if path[100][1] > path[100][0] {
			above++
		}
	}
	if math.Abs(float64(above)-24) > 4*math.Sqrt(12) || !strings.Contains(fmt.Sprint(f.Notes), "probabilities 0.") {
		t.Errorf("%d of 48 leave above; notes %v", above, f.Notes)
	}
}

func TestAQueueDrainsAgainstTime(t *testing.T) {
	p := last(within(t, example("queue"), 0).paths(scene.Course{}).Panels)
	if limit := drawn(p, Lines, black)[0]; apart(limit[0], Point{0, 1}) > 1e-9 || apart(last(limit), Point{3, 0}) > 1e-6 {
		t.Errorf("the limit runs from %v to %v", limit[0], last(limit))
	}
	for _, path := range drawn(p, Lines, chainColours...) { // a deviation of √(3·8/9/r)
		if apart(last(path), Point{3, 0}) > 4*0.017 {
			t.Errorf("a chain ends at %v", last(path))
		}
	}
}

func TestAnUnstableQueueLeavesTheWindow(t *testing.T) {
	p := fluidlim.Problem{Model: must(catalog.Model("queue", map[string]string{"arrival": "4"}))}
	limit := drawn(within(t, p, 0).paths(scene.Course{Radii: []float64{100}}).Panels[0], Lines, black)[0]
	if end := last(limit); end[1] < 1.8 || end[1] > 2 || math.Abs(end[1]-1-end[0]/3) > 1e-6 {
		t.Errorf("the limit ends at %v", end)
	}
}

func TestACostlyRadiusIsLoweredAndLabelled(t *testing.T) {
	f := within(t, formula("-abs(x)"), 1).paths(scene.Course{Radii: []float64{1e9}, Thrifty: true})
	title, _, _ := strings.Cut(f.Panels[0].Title.String(), " (")
	if !strings.Contains(fmt.Sprint(f.Notes), title+" stands in for 10^9") {
		t.Errorf("%s: %v", title, f.Notes)
	}
}

func TestTheLadderHasTheFittedSlope(t *testing.T) {
	for _, c := range []struct {
		problem         fluidlim.Problem
		beta, tolerance float64
		bars            bool
	}{{example("weibull-mixture"), 0.2, 0.005, false}, {formula("-(x^2 + x^2*y^2 + y^2)"), 0.5, 0.05, true}} {
		p := within(t, c.problem, 1).ladder(analysis(t, c.problem)).Panels[0]
		for _, line := range [][]Point{drawn(p, Dots)[0][1:], drawn(p, Lines, vermillion)[0]} {
			if slope := math.Log(last(line)[1]/line[0][1]) / math.Log(last(line)[0]/line[0][0]); math.Abs(slope-1-c.beta) > c.tolerance {
				t.Errorf("slope %g, want 1 + %g", slope, c.beta)
			}
		}
		if bars := drawn(p, Lines, blue); c.bars != (len(bars) > 0) {
			t.Errorf("β = %g: %d error bars", c.beta, len(bars))
		}
	}
}

func TestEightSchoolsIsCutThroughItsFunnel(t *testing.T) {
	problem := example("eight-schools")
	a := analysis(t, problem)
	s := newStudio(t, problem, scene.View{Finding: scene.Worst(a.Findings)}, fluidlim.Settings{})
	p := Finding(must(s.stage.Steps(t.Context(), s.plane))).Panels[0]
	if x, y := p.X.Label.String(), p.Y.Label.String(); x != "log τ" || !strings.HasPrefix(y, "θ_") {
		t.Fatalf("axes %s and %s", x, y)
	}
	edge, way, frozen := drawn(p, Lines, black)[0][0][0], drawn(p, Arrows, black)[0], drawn(p, Crosses)[0]
	if edge != a.Findings[0].From[1] || way[1][0] >= way[0][0] || len(frozen) < 20 || slices.ContainsFunc(frozen, func(at Point) bool { return at[0] > edge+2 }) {
		t.Errorf("edge at %g, arrow %v, crosses %v", edge, way, frozen)
	}
	for _, arrow := range drawn(p, Arrows, blue) {
		if arrow[0][0] < edge-1 {
			t.Errorf("the chain moves in the neck, at %v", arrow[0])
		}
	}
	if moves := drawn(s.ladder(a).Panels[0], Dots)[0]; moves[0][1] < 0.5 || last(moves)[1] > 0.05 {
		t.Errorf("the chance of moving goes from %v to %v", moves[0], last(moves))
	}
	if stuck := drawn(s.paths(scene.Course{}).Panels[0], Crosses); len(stuck) < 3 || slices.ContainsFunc(stuck, func(at []Point) bool { return at[0][0] > edge+2 }) {
		t.Errorf("chains are stuck at %v", stuck)
	}
}

func TestAPlaneHoldsAnObliqueFinding(t *testing.T) {
	problem := formula("-(a - b)^2 - (b - c/2)^2 - d^2") // flat along (1, 1, 2, 0)
	s := newStudio(t, problem, scene.View{Finding: scene.Worst(analysis(t, problem).Findings)}, fluidlim.Settings{})
	x := s.plane.Far(s.plane.Landmark.Direction)
	if math.Abs(x[1]/x[0]-1) > 1e-3 || math.Abs(x[2]/x[0]-2) > 1e-3 || math.Abs(x[3]) > 1e-3 {
		t.Errorf("in the plane of %v the finding lies along %v", s.plane.Names, x)
	}
}

func TestANamedPlaneKeepsItsOrder(t *testing.T) {
	problem := formula("-(a^2 + 4*b^2 + 9*c^2)/2")
	problem.Sampler = sampler.Settings{Scale: []float64{0.5}}
	f := newStudio(t, problem, scene.View{Names: scene.SplitNames("c, a"), Radius: 50}, fluidlim.Settings{}).field()
	checkArrows(t, f.Panels[2], 1e-3, func(c, a float64) Point { return Point{-9 * c, -a} })
	if got := scene.SplitNames("z[1,2],mu"); !slices.Equal(got, []string{"z[1,2]", "mu"}) {
		t.Error(got)
	}
}
