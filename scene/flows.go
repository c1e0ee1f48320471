package scene

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A Flow is the ODE ẋ = h(x) as a backdrop: its paths from all round the plane, as that is seen from far away.
type Flow struct {
	// Obstacle, if not empty, says why there is no fluid limit to draw.
	Obstacle string    `json:"obstacle"`
	Beta     float64   `json:"beta"`
	Window   Window    `json:"window"`
	Lines    [][]Point `json:"lines"`
	// Singular holds the directions in which the field jumps.
	Singular []Point `json:"singular"`
}

// reach is the half-width of the window about the unit circle.
const reach = 1.15

// Flow follows the ODE from the edge of the window.
func (s *Stage) Flow(ctx context.Context, p Plane) (Flow, error) {
	return model.Guard(ctx, s.chain.Model, func(ctx context.Context) (Flow, error) {
		field, err := s.field()
		if err != nil {
			return Flow{}, err
		} else if field.Unfollowable() != "" {
			return Flow{Obstacle: field.Unfollowable()}, nil
		}
		result := Flow{Beta: field.Beta, Window: s.withinBounds(p, Window{Point{-reach, -reach}, Point{reach, reach}}, true)}
		if p.IsLine() {
			return result, nil
		}
		if result.Singular, err = s.singular(ctx, p, field); err == nil {
			result.Lines, err = s.streams(ctx, p, field, result)
		}
		if errors.Is(err, drift.ErrUnreadable) || errors.Is(err, chain.ErrOutOfRange) {
			return Flow{Obstacle: err.Error()}, nil
		}
		return result, err
	})
}

// streams start on the window's edge, and along each singular direction, from which paths may spring.
func (s *Stage) streams(ctx context.Context, p Plane, field *drift.Field, f Flow) (lines [][]Point, err error) {
	headings := circle(int(24*4*reach*reach/f.Window.Size(0)/f.Window.Size(1)+0.5), 0.5)
	onEdge := len(headings)
	if len(p.through) == 2 { // in more dimensions they are not known to every digit
		headings = append(headings, f.Singular[:min(len(f.Singular), 8)]...)
	}
	var starts [][]float64
	for _, heading := range headings {
		toEdge := reach / max(math.Abs(heading[0]), math.Abs(heading[1]))
		starts = append(starts, p.Far(Point{toEdge * heading[0], toEdge * heading[1]}))
	}
	limits, err := s.follow(ctx, field, starts, flow.Settings{})
	for i, branches := range limits {
		for _, b := range branches {
			factors := []float64{1} // the field is homogeneous, so a smaller copy of a path is one too
			if b.Fate == flow.Escapes {
				factors = []float64{0.15}
			} else if i >= onEdge {
				factors = []float64{0.15, 0.3, 0.45, 0.75, 0.9}
			}
			for _, factor := range factors {
				var line []Point
				for _, x := range b.Path {
					line = append(line, p.Project(sphere.Scaled(factor, x)))
				}
				lines = append(lines, line)
			}
		}
	}
	return lines, err
}

// Framed returns the backdrop, enlarged to hold the starts, the limits that come home, and the first stretch of those that leave.
func (s Paths) Framed() Flow {
	factor := 1.0
	for _, b := range s.Branches {
		most := 2 * math.Hypot(b.Path[0][0], b.Path[0][1])
		if b.Ending == flow.Arrives {
			most = math.Inf(1)
		}
		for _, at := range b.Path {
			factor = max(factor, min(max(math.Abs(at[0]), math.Abs(at[1])), most))
		}
	}
	f, grown := s.Flow, func(at Point) Point { return Point{factor * at[0], factor * at[1]} }
	f.Window, f.Lines = Window{grown(f.Window.Low), grown(f.Window.High)}, make([][]Point, len(f.Lines))
	for i, line := range s.Flow.Lines {
		for _, at := range line {
			f.Lines[i] = append(f.Lines[i], grown(at))
		}
	}
	return f
}

// slideEffort gives the speed along a face to about 1%.
var slideEffort = flow.Effort{Error: 0.01, Burst: 1e6, Work: 2e8}

// follow returns the fluid limits from each start, and none from one where the chain cannot be.
func (s *Stage) follow(ctx context.Context, field *drift.Field, starts [][]float64, settings flow.Settings) ([][]flow.Branch, error) {
	slide := settings.Slide
	settings.Tolerance, settings.Slide = 1e-5, false
	limits, err := parallel.Map(ctx, s.chain.Options.Threads, len(starts), func(i int) ([]flow.Branch, error) {
		branches, err := flow.Follow(ctx, field, starts[i], settings)
		if len(starts) > 1 && errors.Is(err, fault.ErrInput) && !errors.Is(err, chain.ErrOutOfRange) {
			return nil, nil
		}
		return branches, err
	})
	if err != nil || !slide {
		return limits, err
	}
	s.sliding.Lock() // one slider serves every start, since it remembers the speeds that it has measured
	defer s.sliding.Unlock()
	for i := 0; i < len(limits) && err == nil; i++ {
		if !slices.ContainsFunc(limits[i], flow.Branch.Held) {
			continue
		}
		if s.slider == nil || s.slider.Spent() {
			s.slider = flow.NewSlider(field, slideEffort)
		}
		if limits[i], err = s.slider.Continue(ctx, limits[i], settings); err != nil {
			s.slider = nil
		}
	}
	return limits, err
}
