package burnin

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A regime is where a diffusion has one covariance: the whole space, or a flat ridge through a point.
type regime struct {
	at model.Point
	slope
	// The outer products of the columns add up to the covariance. They are not whitened, and its trace, the variance, is.
	columns  [][]float64
	variance float64
	width    float64 // of the ridge
	// Refusals slow a random walk by the factor 1 + drag·slope.
	drag   float64
	offset []float64 // scratch
}

// mostRegimes bounds the ridges that one diffusion may meet.
const mostRegimes = 32

func (s *scout) firstRegime(at model.Point) (*regime, error) {
	if s.last().confined > 0 {
		return s.ridgeAt(at, 0)
	}
	r := &regime{variance: float64(s.dim), offset: make([]float64, s.dim)}
	for i := range s.dim {
		r.columns = append(r.columns, s.scale.Kick(sphere.Axis(s.dim, i)))
	}
	if s.chain.Sampler.Traits().Symmetric {
		r.drag = math.Sqrt(2 / math.Pi)
	}
	return r, nil
}

// regimeOf returns the ridge on which a particle is caught.
func (s *scout) regimeOf(p *particle) (*regime, error) {
	at := model.NewPoint(p.x...)
	var nearest *regime
	least := math.Inf(1)
	for _, r := range s.regimes {
		offset := s.between(r.at, at)
		off := norm(plus(offset, -1, without(offset, r.slaved)))
		if len(r.slaved) > len(p.regime.slaved) && off < min(least, 100+8*r.width+s.distance(at)/50) {
			nearest, least = r, off
		}
	}
	if nearest != nil {
		return nearest, nil
	}
	return s.ridgeAt(at, len(p.regime.slaved))
}

// ridgeAt measures a ridge with more than so many slaved directions, and checks that it is the same halfway in.
func (s *scout) ridgeAt(at model.Point, slaved int) (*regime, error) {
	unknown := refuse(Unknown, "its diffusion meets a ridge at %v that is not flat and even", at)
	if len(s.regimes) == mostRegimes {
		return nil, refuse(Unknown, "its diffusion meets more than %d ridges", mostRegimes)
	}
	r, err := s.measureRidge(at, 0.015*math.Sqrt(s.care))
	if err != nil || len(r.slaved) <= slaved || !r.isGentle() {
		return nil, cmp.Or(err, unknown)
	}
	inward := without(s.between(r.at, s.centre), r.slaved)
	other, err := s.measureRidge(s.move(r.at, sphere.Scaled(0.5, inward)), 0.04)
	if err != nil || len(other.slaved) != len(r.slaved) || math.Abs(math.Log(other.variance/r.variance)) > 0.25 || math.Abs(other.stiffness-r.stiffness) > 0.9*math.Sqrt(float64(len(r.slaved))) {
		return nil, cmp.Or(err, unknown)
	}
	if offset := s.between(r.at, other.at); norm(plus(offset, -1, without(offset, r.slaved))) > 1+r.width {
		return nil, unknown
	}
	s.regimes, s.regimeDoubt = append(s.regimes, r), 0.015
	return r, nil
}

func (s *scout) measureRidge(at model.Point, wanted float64) (*regime, error) {
	settling := int64(min(1024, 64+math.Pow(s.distance(at), 2)/200))
	c, err := s.newCloud(at)
	if err != nil {
		return nil, err
	}
	latest, err := c.advance(settling)
	if err != nil {
		return nil, err
	}
	first := c.slope(latest, s.distance(at))
	if first.force == nil {
		return &regime{}, nil
	}
	found, err := c.survey(first, latest, int64(8+4*len(first.slaved)), demand{wanted: wanted, work: s.budget})
	if err != nil {
		return nil, err
	}
	slope, covariance := found.slope, found.across(found.slaved)
	r := &regime{slope: slope, variance: mat.Trace(covariance), offset: make([]float64, s.dim)}
	for _, column := range roots(covariance) {
		r.columns = append(r.columns, s.scale.Kick(without(column, slope.slaved)))
	}
	// Medians, since the walls of a ridge may have heavy tails.
	floor := make([]float64, s.dim)
	for _, direction := range slope.slaved {
		places := sortedCopy(times(found.displacements.T(), direction))
		floor, r.width = plus(floor, quantile(places, 0.5), direction), math.Hypot(r.width, quantile(places, 0.75)-quantile(places, 0.25))
	}
	r.at = s.move(at, floor)
	return r, nil
}
