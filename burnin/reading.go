package burnin

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A reading is how the chain moves at one place, over times that are long beside its layers and short beside its path.
type reading struct {
	// at is where the chains stood, on average, lead steps after they began.
	began, at model.Point
	lead      float64

	method Method // ByExtrapolation where moves are too rare to see, and the rest is then unset
	// The velocity is speed·heading. The standard errors are doubt, in proportion, and wobble, as an angle.
	heading              []float64
	speed, doubt, wobble float64
	// noise is the covariance gained in a step. A reading by drift has none until it is kept.
	noise *mat.SymDense
	// balanced means that the velocity is noise·force/2, and confined counts the directions that are then in equilibrium.
	balanced bool
	confined int
	// parted means that they went different ways from a crest. Only at and lead are set, and are those of one chain.
	parted bool
}

func (r reading) blind() bool { return r.method == ByExtrapolation }

// A demand says how good a reading must be.
type demand struct {
	wanted, work float64 // the relative error, and the work after which any will do
	reach        float64 // how far the chains may travel
	// aim, if given, lets a reading end as soon as it plainly points elsewhere.
	aim []float64
}

const (
	// The drift must be about the same this many steps to either side.
	layerWidth = 6
	// A reading with a larger relative error shows no velocity.
	vague = 0.25
	// Chains that spread over more than this share of their distance no longer measure one place.
	widestSpread = 0.12
	// Chains that do not move in so many steps are not waited for.
	usualPatience = 256
)

func (s *scout) read(at model.Point, d demand) (r reading, err error) {
	for lead := 0.0; ; at, lead = r.at, r.lead {
		smooth := false
		if s.reader != nil && s.work < s.limit {
			r, smooth, err = s.readDrift(at, layerWidth)
		}
		if !smooth && unlessUnreadable(err) == nil {
			r, err = s.readBurst(at, d)
		}
		if r.began, r.lead = at, r.lead+lead; !r.parted || err != nil {
			return r, err
		}
	}
}

// readDrift takes the mean step, unless that changes within that width. The chain would then feel a layer, and average over it.
func (s *scout) readDrift(at model.Point, width float64) (r reading, smooth bool, err error) {
	side := sphere.Scaled(width*math.Sqrt(float64(s.dim)), s.nextKey().Direction(s.dim))
	for i := range side {
		side[i] = math.Copysign(width/2, side[i]) + side[i]/2
	}
	tolerance := 0.02 + min(4*norm(side)/s.distance(at), 0.2)
	var drifts [3][]float64
	for k, place := range []model.Point{at, s.move(at, side), s.move(at, sphere.Scaled(-1, side))} {
		drift, acceptance, err := s.reader.Read(place, min(k, 1))
		if s.work += s.driftCost; err != nil || acceptance < 0.02 {
			return r, false, err
		}
		if drifts[k] = times(s.inverse, drift); !(floats.Distance(drifts[k], drifts[0], 2) <= tolerance*norm(drifts[0])) {
			return r, false, nil
		}
	}
	beside := sphere.Scaled(0.5, plus(drifts[1], 1, drifts[2]))
	velocity := sphere.Scaled(0.5, plus(drifts[0], 1, beside))
	r = reading{at: at, method: ByDrift, heading: sphere.Unit(velocity), speed: norm(velocity)}
	if gap := plus(beside, -1, drifts[0]); r.speed > 0 {
		r.doubt, r.wobble = math.Abs(floats.Dot(gap, r.heading))/r.speed/2, norm(gap)/r.speed/2
	}
	return r, r.speed < 0.05*s.distance(at), nil
}

// readNoise completes a reading by drift. The noise decides the time where the drift is weak.
func (s *scout) readNoise(r *reading, important bool) error {
	c, err := s.newCloud(r.at)
	if err != nil {
		return err
	}
	var d diffusivity
	wanted := 0.05
	if important && r.speed*s.distance(r.at) < 100 {
		wanted = 0.007
	}
	_, err = c.diffuse(&d, mat.NewDense(s.dim, lanes, nil), 1, func(*mat.Dense) bool { return d.relativeError() <= wanted })
	if err == nil {
		r.noise = d.across(nil)
	}
	return err
}

// readBurst doubles the length of a burst until it is good enough. Its first quarter lets the chains settle, and is not read.
func (s *scout) readBurst(at model.Point, d demand) (reading, error) {
	c, err := s.newCloud(at)
	if err != nil {
		return reading{}, err
	}
	distance := s.distance(at)
	var ends [4]*mat.Dense // of the quarters
	var ready int64        // the first quarter in which nearly every chain moved
	var spreadBefore float64
	for quarter, first := int64(4), 0; ; quarter, first, ends[0], ends[1] = 2*quarter, 2, ends[1], ends[3] {
		for k := first; k < 4; k++ {
			if ends[k], err = c.advance(quarter); err != nil {
				return reading{}, err
			}
		}
		if ready == 0 && stirred(difference(ends[3], ends[2])) > 0.9 {
			ready = quarter
		}
		if 2*quarter >= s.patience && stirred(difference(ends[3], ends[1])) < 0.5 || ready == 0 && quarter >= 16*s.patience {
			return reading{at: s.move(at, mat.Col(nil, 0, ends[3])), lead: float64(c.steps), method: ByExtrapolation}, nil
		} else if s.work > s.limit {
			return reading{}, refuse(Unknown, "its path is too costly to follow past %v", at)
		} else if ready == 0 {
			continue
		}
		r, unsteady := c.reading(ends, quarter)
		_, scattered := centred(ends[3])
		spread := spreadOf(scattered)
		if spread > 1.8*spreadBefore && spread > 3*math.Sqrt(float64(c.steps)*float64(s.dim)) && spreadBefore > 0 {
			return reading{at: s.move(at, mat.Col(nil, 0, ends[3])), lead: float64(c.steps), parted: true}, nil
		}
		spreadBefore = spread
		settled := quarter >= 2*ready && quarter >= int64(2+s.dim) && !unsteady
		switch {
		case d.aim != nil && !unsteady && r.doubt+r.wobble < 0.2 && sphere.Distance(r.heading, d.aim) > 0.1+5*r.wobble:
			return r, nil
		case settled && r.doubt <= d.wanted:
			return r, nil
		case settled && s.langevin && r.doubt > 2*d.wanted:
			if slope := c.slope(ends[3], distance); slope.isGentle() {
				return c.balance(slope, ends[3], max(ready, int64(4*len(slope.slaved))), d)
			}
		}
		limited := c.spent() > d.work/2 || 4*float64(quarter)*r.speed > d.reach/2
		if limited && r.doubt < vague/3 && (settled || quarter >= 32*ready) || spread > widestSpread*distance && quarter >= 2*ready || c.spent() > max(4*d.work, s.budget/4) {
			return r, nil
		}
	}
}

// reading takes the mean velocity over the last three quarters. It is unsteady if that differs from the first of them to the last.
func (c *cloud) reading(ends [4]*mat.Dense, quarter int64) (r reading, unsteady bool) {
	window := 3 * float64(quarter)
	travel, scatter := centred(difference(ends[3], ends[0]))
	length := norm(travel)
	r = reading{method: ByBursts, lead: 2.5 * float64(quarter), heading: sphere.Unit(travel), speed: length / window, doubt: math.Inf(1)}
	if length > 0 {
		forward, all := rootMeanSquare(times(scatter.T(), r.heading)), spreadOf(scatter)
		r.doubt, r.wobble = forward/length/math.Sqrt(lanes-1), math.Sqrt(max(all*all-forward*forward, 0))/length/math.Sqrt(lanes-1)
		r.doubt = math.Hypot(r.doubt, r.wobble*r.wobble) // noise across the heading lengthens it
	}
	var d diffusivity
	for k := range 3 {
		d.add(difference(ends[k+1], ends[k]), quarter)
	}
	r.noise = d.across(nil)
	before, _ := centred(ends[1])
	after, _ := centred(ends[2])
	r.at = c.move(c.from, sphere.Scaled(0.5, plus(before, 1, after)))

	change, scatter := centred(difference(difference(ends[3], ends[2]), difference(ends[1], ends[0])))
	return r, norm(change) > 3.5*spreadOf(scatter)/math.Sqrt(lanes-1)+0.01*length
}
