package fluidlim

import (
	"context"

	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/scene"
)

// Stage readies a problem for pictures: it measures the scenes that package figure draws.
// The stage serves until ctx ends.
func Stage(ctx context.Context, p Problem, s Settings) (*scene.Stage, error) {
	return model.Guard(ctx, p.Model, func(guarded context.Context) (*scene.Stage, error) {
		c, header, err := p.open(guarded, s)
		if err != nil {
			return nil, err
		}
		return scene.NewStage(ctx, c, header.Sampler), nil
	})
}
