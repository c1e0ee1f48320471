package stability

import (
	"context"
	"slices"

	"github.com/fluidlim/fluidlim/internal/box"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A black box shows no terms, creases or hazards. Searches stand in for them.

// findCrests returns the directions in which the black box's density reaches furthest.
func (e *evidence) findCrests(ctx context.Context) (landmarks [][]float64) {
	c := e.field.Chain
	if c.Dim() > box.MaxSearchDimension {
		e.doubt(nil, "a black box with over %d parameters cannot be searched for ridges and poles", box.MaxSearchDimension)
		return nil
	}
	crests, lost := c.BlackBox.Crests(ctx, e.field.Radius, slices.Min(c.Sampler.Scale().Sizes()))
	if e.crests = crests; lost != nil {
		e.doubt(sphere.Unit(lost), "a ridge of the black box could be followed only as far as %s", model.FormatVector(lost))
	}
	for _, crest := range crests {
		landmarks = sphere.AddNew(landmarks, sphere.Unit(crest), 1e-4)
	}
	return landmarks
}

// inspectBlackBox sees whether the chain can move on each crest, whether the
// density there stands above that of the rays around, and whether there is a pole or a cusp.
func (e *evidence) inspectBlackBox(ctx context.Context) error {
	c := e.field.Chain
	for _, crest := range e.crests {
		at, direction := model.NewPoint(crest...), sphere.Unit(crest)
		around := sphere.Nudge(direction, 1e-3, sphere.Across(direction, c.Key("crests").Direction(c.Dim())))
		d, err := e.inspectRidge(at, direction)
		if err != nil {
			return err
		}
		if c.Model.Depth(at) < c.Model.Depth(model.NewPoint(sphere.Scaled(e.field.Radius, around)...))-0.1 {
			d = strip(direction)
		}
		if d != nil {
			e.noteCrease(*d)
		}
	}
	pole, cusp := c.BlackBox.Hazards(ctx, slices.Min(c.Sampler.Scale().Sizes()), e.fearsCusps())
	e.noteHazards(pole, cusp, unknownMass) // float64 cannot tell whether it has finite mass
	return ctx.Err()
}
