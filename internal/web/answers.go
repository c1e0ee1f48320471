package web

import (
	"bytes"
	"context"

	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/figure"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/report"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/scene"
)

// A request is the state of the page.
type request struct {
	// Tab tells one open page from another, so that neither cancels the other's work.
	Tab     string  `json:"tab"`
	Problem problem `json:"problem"`
	// Start is in the units of the picture.
	Start  *scene.Point `json:"start"`
	Radius float64      `json:"radius"`
	// Figure and Format say what to save.
	Figure string `json:"figure"`
	Format string `json:"format"`
}

// An answer returns a value for JSON, or a file.
type answer func(context.Context, *workspace, request) (any, error)

type file []byte

var answers = map[string]answer{
	"scene":   func(ctx context.Context, w *workspace, _ request) (any, error) { return w.staged(ctx) },
	"race":    func(ctx context.Context, w *workspace, q request) (any, error) { return w.race(ctx, q) },
	"verdict": func(ctx context.Context, w *workspace, _ request) (any, error) { return w.verdict(ctx) },
	"figure":  figureFile,
	"report":  reportFile,
}

func choices() map[string]any {
	var examples []map[string]any
	for _, e := range catalog.All() {
		examples = append(examples, map[string]any{"name": e.Name, "summary": e.Summary, "formula": e.Formula.PDF, "program": e.Program.Source, "constants": e.Constants()})
	}
	return map[string]any{"examples": examples, "samplers": sampler.Names(), "maxRequest": MaxRequest, "intervals": scene.Intervals}
}

// racers is the number of chains from a click.
const racers = 8

// race runs chains from the start, or without one from all round.
func (w *workspace) race(ctx context.Context, q request) (scene.Paths, error) {
	s, err := w.staged(ctx)
	if err != nil {
		return scene.Paths{}, err
	}
	plane, course := s.Levels.Plane, scene.Course{Thrifty: true}
	place := plane.State
	if s.Flow.Obstacle == "" {
		place, course.Radii = plane.Far, []float64{q.Radius}
	}
	if q.Start != nil {
		course.Starts, course.Chains = [][]float64{place(*q.Start)}, racers
	}
	return s.stage.PathsOver(ctx, plane, s.Flow, course)
}

func (w *workspace) verdict(ctx context.Context) (report.Report, error) {
	l, err := w.load(ctx)
	if err != nil {
		return report.Report{}, err
	}
	a, err := w.analyze(ctx)
	if err != nil {
		return report.Report{}, err
	}
	r := w.server.Words(a, l.Model.IsChain(), l.notes)
	r.Title, r.Source, r.Command = w.problem.described()
	return r, nil
}

func figureFile(ctx context.Context, w *workspace, q request) (any, error) {
	s, err := w.staged(ctx)
	if err != nil {
		return nil, err
	}
	var f figure.Figure
	switch plane := s.Levels.Plane; q.Figure {
	case "paths":
		f, err = figure.Of(figure.Paths)(w.race(ctx, q))
	case "levels":
		f, err = figure.Of(figure.Levels)(s.stage.Levels(ctx, plane))
	case "field":
		f, err = figure.Of(figure.Field)(s.stage.Fields(ctx, plane))
	case "ladder":
		a, failure := w.analyze(ctx)
		if err = failure; err == nil {
			f, err = figure.Of(figure.Ladder)(s.stage.Ladder(ctx, a.Result))
		}
	default:
		err = fault.Inputf("a figure is paths, levels, field or ladder, not %.20q", q.Figure)
	}
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = f.Write(&out, q.Format)
	return file(out.Bytes()), err
}

func reportFile(ctx context.Context, w *workspace, _ request) (any, error) {
	r, err := w.verdict(ctx)
	if err != nil {
		return nil, err
	}
	a, err := w.analyze(ctx)
	if err != nil {
		return nil, err
	}
	s, err := w.staged(ctx)
	if err != nil {
		return nil, err
	}
	portrait, err := s.stage.Portrait(ctx, a.Result)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = r.Write(&out, portrait)
	return file(out.Bytes()), err
}
