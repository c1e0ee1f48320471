package figure

import (
	"io"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/scene"
)

// BenchmarkFigure times all that a figure takes beyond its analysis, as a PNG on one thread.
func BenchmarkFigure(b *testing.B) {
	for _, name := range []string{"wedge", "gaussian-mixture", "weibull-mixture", "funnel", "queue", "eight-schools"} {
		problem := example(name)
		a := analysis(b, problem)
		for _, kind := range []struct {
			name string
			draw func(studio) Figure
		}{
			{"levels", studio.levels}, {"field", studio.field},
			{"paths", func(s studio) Figure { return s.paths(scene.Course{}) }}, {"ladder", func(s studio) Figure { return s.ladder(a) }},
		} {
			if kind.name == "levels" && problem.Model.IsChain() {
				continue
			}
			b.Run(name+"/"+kind.name, func(b *testing.B) {
				for b.Loop() {
					s := newStudio(b, problem, scene.View{Finding: scene.Worst(a.Findings)}, fluidlim.Settings{Threads: 1})
					if err := kind.draw(s).Write(io.Discard, "png"); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
