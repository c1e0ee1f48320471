package scene

import (
	"context"
	"errors"
	"slices"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/stability"
)

// A Portrait is the scenes that go with an analysis. One that cannot be had is nil.
type Portrait struct {
	// Findings has a scene for each finding, in order. For a fault of the model it has only the levels.
	Findings []*Steps
	Paths    *Paths
	Ladder   *Ladder
	// Missing says why each such scene is left out.
	Missing []string
}

// mostPortrayed is the number of findings that get a scene.
const mostPortrayed = 8

// ofTheModel are the findings in which the sampler has no part.
var ofTheModel = []stability.Kind{stability.Improper, stability.HeavyTail, stability.Multimodal, stability.Rounding}

// Portrait measures a plane through each finding, the paths in that of the worst, and the ladder.
func (s *Stage) Portrait(ctx context.Context, r stability.Result) (Portrait, error) {
	var p Portrait
	var failure error
	succeeded := func(what string, err error) bool {
		if errors.Is(err, fault.ErrInput) || offLimits(err) {
			p.Missing = append(p.Missing, "There is no picture of "+what+": "+err.Error()+".")
		} else if failure == nil {
			failure = err
		}
		return err == nil
	}
	p.Findings = make([]*Steps, len(r.Findings))
	for i, f := range r.Findings {
		plane, err := s.Plane(ctx, View{Finding: &f})
		if i >= mostPortrayed {
			err = fault.Inputf("only the first %d findings are drawn", mostPortrayed)
		}
		var steps Steps
		if err == nil && slices.Contains(ofTheModel, f.Kind) {
			steps.Levels, err = s.Levels(ctx, plane)
		} else if err == nil {
			steps, err = s.Steps(ctx, plane)
		}
		if succeeded("the finding "+string(f.Kind), err) {
			p.Findings[i] = &steps
		}
	}
	view := View{Finding: Worst(r.Findings)}
	if view.Finding != nil && !view.Finding.Serious { // the chains should be seen where the mass is
		view.Finding = nil
	}
	plane, err := s.Plane(ctx, view)
	var paths Paths
	if err == nil {
		paths, err = s.Paths(ctx, plane, Course{})
	}
	if succeeded("the paths", err) {
		p.Paths = &paths
	}
	if ladder, err := s.Ladder(ctx, r); succeeded("the ladder", err) {
		p.Ladder = &ladder
	}
	return p, failure
}
