package figure

import (
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/scene"
)

// must ends a test on an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(name string) fluidlim.Problem {
	return fluidlim.Problem{Model: must(catalog.Model(name, nil))}
}

func formula(logPDF string) fluidlim.Problem {
	return fluidlim.Problem{Model: must(model.Formula{LogPDF: logPDF}.Compile())}
}

// A studio draws each kind of figure for one problem.
type studio struct {
	t     testing.TB
	stage *scene.Stage
	plane scene.Plane
}

func newStudio(t testing.TB, p fluidlim.Problem, view scene.View, settings fluidlim.Settings) studio {
	stage := must(fluidlim.Stage(t.Context(), p, settings))
	return studio{t, stage, must(stage.Plane(t.Context(), view))}
}

func within(t testing.TB, p fluidlim.Problem, radius float64) studio {
	return newStudio(t, p, scene.View{Radius: radius}, fluidlim.Settings{})
}

func (s studio) levels() Figure { return Levels(must(s.stage.Levels(s.t.Context(), s.plane))) }
func (s studio) field() Figure  { return Field(must(s.stage.Fields(s.t.Context(), s.plane))) }

func (s studio) paths(course scene.Course) Figure {
	return Paths(must(s.stage.Paths(s.t.Context(), s.plane, course)))
}

func (s studio) ladder(a fluidlim.Analysis) Figure {
	return Ladder(must(s.stage.Ladder(s.t.Context(), a.Result)))
}

func analysis(t testing.TB, p fluidlim.Problem) fluidlim.Analysis {
	return must(fluidlim.Analyze(t.Context(), p, fluidlim.Settings{}))
}

// drawn returns the lists of points that a panel has in a shape and any of the colours.
func drawn(p Panel, shape Shape, colours ...color.NRGBA) (lists [][]Point) {
	for _, m := range p.Marks {
		if m.Shape == shape && (colours == nil || slices.Contains(colours, m.Colour)) {
			lists = append(lists, m.Points...)
		}
	}
	return lists
}

func apart(a, b Point) float64 { return math.Hypot(a[0]-b[0], a[1]-b[1]) }

func last[T any](list []T) T { return list[len(list)-1] }

// checkArrows holds each arrow's heading, within an angle, to the one that is wanted at its middle.
func checkArrows(t *testing.T, p Panel, angle float64, want func(x, y float64) Point) {
	t.Helper()
	arrows := drawn(p, Arrows)
	if len(arrows) < 90 {
		t.Fatalf("%s: only %d arrows", p.Title, len(arrows))
	}
	for _, a := range arrows {
		w := want((a[0][0]+a[1][0])/2, (a[0][1]+a[1][1])/2)
		if off := math.Remainder(math.Atan2(a[1][1]-a[0][1], a[1][0]-a[0][0])-math.Atan2(w[1], w[0]), 2*math.Pi); !(math.Abs(off) < angle) {
			t.Fatalf("%s: the arrow %v is %.3g radians from %v", p.Title, a, off, w)
		}
	}
}
