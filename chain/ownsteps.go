package chain

import (
	"context"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/model"
)

// Steps passes on each step of a design that can occur, with its share of its replicate. The step is valid only during the call.
func (s *Stepper) Steps(ctx context.Context, at model.Point, design *draw.Design, receive func(replicate int, weight float64, step []float64)) error {
	arithmetic, sums := s.place(at), make([]float64, 2*len(s.step))
	share := float64(design.Replicates) / float64(design.Samples())
	for point := range design.Points() {
		lane := point % s.lanes
		if lane == 0 {
			if s.run(design, point, arithmetic); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if err := s.add(at, lane, sums, &stepSizes{}); err != nil {
			return err
		} else if s.weight[lane] > 0 {
			receive(point/2/design.Pairs, share*s.weight[lane], s.step)
		}
	}
	return nil
}
