package burnin

import (
	"errors"
	"math"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A node is a place on the path. The leg that ends there has a length, and takes a time.
type node struct {
	reading
	distance     float64
	length, time float64
	// surprise is how far the velocity was from what earlier nodes led one to expect. A corner breaks with them.
	surprise float64
	corner   bool
	reached  model.Point // where the leg ended, before any noise
	missed   float64     // how far from the leap's first guess it lies
}

// A scout follows one path. It is for one goroutine.
type scout struct {
	*space
	key   noise.Key
	draws uint64
	// care scales the errors that are wanted. A scout that is jostled takes the chain's noise across its path too.
	care     float64
	jostle   float64
	patience int64

	work, budget, limit   float64
	anchorCost, driftCost float64
	tile                  chain.Runner
	slopes                *chain.Slopes

	regimes     []*regime
	curved      bool // a diffusion has failed on the ridge
	regimeDoubt float64

	seen          model.Point // the latest place that it reached
	nodes         []node
	corners, calm int // the corners of late, and the leaps since the last
	elapsed       float64
	ladder        int // the first node of a stretch that awaits a power law, or −1
}

func (s *scout) nextKey() noise.Key {
	s.draws++
	return s.key.Derive(s.draws)
}

func (s *scout) last() *node { return &s.nodes[len(s.nodes)-1] }

func isUnreadable(err error) bool { return burst.Unreadable(err) && !errors.Is(err, chain.ErrEscaped) }

func unlessUnreadable(err error) error {
	if isUnreadable(err) {
		return nil
	}
	return err
}

const (
	// pathTolerance bounds the error of a leap, in proportion to the distance, where most of the time is spent.
	pathTolerance = 1e-3
	speedError    = 1e-3
	shortestLeap  = 4
	// A leap over which the heading or the speed changes by more has met a corner.
	sharp = 0.4
	// A path that has gone out by this factor does not return.
	departure = 1e5
)

// importance is about the share of the whole time that lies ahead of a node.
func (s *scout) importance(n *node) float64 {
	if s.ladder >= 0 || n.blind() {
		return 1
	} else if n.distance > 10*s.nodes[0].distance {
		return 1e-3
	}
	return 1 / (1 + s.elapsed*n.speed/n.distance)
}

// follow leaps from the start until the path is in the goal, or a simulation or a diffusion can take over. It returns the runs from there.
func (s *scout) follow(start model.Point) (sample, error) {
	distance := s.distance(start)
	first, err := s.read(start, demand{wanted: s.care * speedError, work: s.budget / 20, reach: distance / 100})
	if err == nil {
		err = s.keep(node{reading: first, time: first.lead, corner: true})
	}
	length, tryWithin := distance/32, s.affordable()/8
	if err == nil && s.dim > 1 && s.isNearLayer(first) {
		length = shortestLeap
	}
	for err == nil {
		last := s.last()
		ahead := last.distance / last.speed
		if !last.blind() && s.ladder >= 0 && (ahead < tryWithin || s.ladderIsLong()) {
			if err := s.extrapolate(); err != nil {
				return sample{}, err
			}
		}
		if s.ladder < 0 && s.goal.holds(last.at) {
			return sample{runs: newRuns(1, s.goal.Distance(last.at.Float64s()))}, nil
		}
		if s.ladder < 0 && (ahead < tryWithin || last.distance < 30 || last.doubt > vague) {
			if end, done, err := s.finish([]model.Point{last.at}, finishChains, s.elapsed); done || err != nil {
				return end, err
			}
			tryWithin = ahead / 4
		} else if ahead > s.affordable() {
			tryWithin = s.affordable() / 8
		}
		if s.ladder < 0 && s.diffuses(last) {
			end, err := s.diffuse(last.at)
			// On a ridge that is not flat the path can go on, if its noise is mild.
			if _, refused := errors.AsType[refusal](err); !refused || last.confined == 0 {
				return end, err
			}
			s.curved = true
		}
		if err = s.obstacle(last); err == nil {
			length, err = s.advance(length)
		}
	}
	return sample{}, err
}

// isNearLayer reports whether the chain's noise could carry it to where the drift is not the same, such as over a crest.
func (s *scout) isNearLayer(r reading) bool {
	if r.method != ByDrift {
		return !r.blind()
	}
	_, smooth, _ := s.readDrift(r.at, min(math.Sqrt(s.distance(r.at)/r.speed), s.distance(r.at)/20))
	return !smooth
}

// obstacle says why the path cannot go on from a node.
func (s *scout) obstacle(n *node) error {
	switch gone := n.distance / (s.nodes[0].distance + 100); {
	case n.blind() && !s.chain.Sampler.Traits().Bounded, n.blind() && n.distance < 30:
		return refuse(Frozen, "most chains made no move in %d steps at %v", s.patience, n.at)
	case n.doubt > vague || n.distance < shortestLeap:
		return refuse(Unknown, "no drift stands out from the noise at %v", n.at)
	case gone > departure || n.distance > 1e280 || gone > 30 && s.work > s.limit/2:
		return refuse(Never, "its drift leads outward, and was followed as far as %v", n.at)
	case s.corners > 100+s.dim:
		return refuse(Unknown, "its drift turns to and fro at %v", n.at)
	case !n.blind() && s.importance(n) > 0.02:
		if forward, across := n.itoShares(); across > 0.1 || forward > 0.9 {
			return refuse(Unknown, "at %v the noise is as strong as the drift, and the chain follows no diffusion that is known", n.at)
		}
	}
	return nil
}

// advance takes one leap of at most that length, and returns the length to try next.
func (s *scout) advance(length float64) (float64, error) {
	last := *s.last()
	importance := s.importance(&last)
	longest := 0.25
	if importance < 0.01 || last.blind() {
		longest = 0.5
	}
	for length = min(length, longest*last.distance); ; {
		tolerance := min(s.care*pathTolerance/math.Sqrt(importance), 0.03)
		// A leap stops just short of a face of the state space, and the next crosses to it.
		face := s.toFace(last.at, s.plan(length).aim, last.method == ByDrift)
		onFace := face < min(length, tolerance*last.distance/8)
		if onFace {
			length = 1.1*face + shortestLeap
		} else {
			length = max(min(length, face-tolerance*last.distance/16), shortestLeap)
		}
		share, l := length/last.distance, s.plan(length)
		l.explicit = onFace || s.corners > 1 && s.calm == 0
		d := demand{wanted: min(s.care*speedError/math.Sqrt(importance), 0.08), work: s.budget * max(share*importance, 1e-3), reach: length / 2}
		if s.ladder >= 0 { // its nodes are read again
			d.wanted, d.work = 0.04, s.budget/100
		}
		n, solved, err := s.land(l, 2*tolerance, demand{max(d.wanted, 0.03), d.work, d.reach, nil})
		if err != nil {
			return 0, err
		}
		shortest := length == shortestLeap || onFace
		if n.method == "" || !solved && l.blind {
			if shortest {
				return 0, refuse(Unknown, "its path cannot be followed past %v", last.at)
			}
			length /= 4
			continue
		}
		growth := s.judge(&n, l, solved, tolerance)
		if growth >= 1 && n.method == ByBursts && n.doubt > d.wanted && n.doubt < vague {
			if n.reading, err = s.read(n.began, d); err != nil {
				return 0, err
			}
			growth = s.judge(&n, l, solved, tolerance)
		}
		if !shortest && (growth < 1 || n.doubt > vague && length > 30) {
			length *= max(min(0.8*growth, 0.6), 0.3)
			continue
		}
		if onFace {
			s.corners = 0
			return max(tolerance, 0.01) * n.distance, s.extend(n)
		}
		return length * s.pace(n.corner, min(0.85*growth, max(2.5, min(6, 0.01/share)))), s.extend(n)
	}
}

// judge returns the factor by which a leap could have been longer, within the tolerance.
func (s *scout) judge(n *node, l leap, solved bool, tolerance float64) float64 {
	n.distance = s.distance(n.at)
	n.surprise = s.surprise(l, *n)
	if n.corner = !solved || n.surprise > sharp; n.corner {
		n.surprise = max(n.surprise, sharp)
	}
	tolerance = min(tolerance, s.care*pathTolerance/math.Sqrt(s.importance(n)))
	return math.Cbrt(tolerance / (l.length / s.last().distance * n.surprise))
}

// pace limits the growth of the leaps. A path that has crossed a ridge turns back to it, so
// halving the leap at each corner, and holding it for a while after, closes in on the ridge.
func (s *scout) pace(corner bool, growth float64) float64 {
	if corner {
		s.corners, s.calm = s.corners+1, 0
		return 0.5
	}
	if s.calm++; s.calm <= min(s.corners, 3) {
		return min(growth, 1+0.25*float64(s.calm))
	}
	s.corners = 0
	return growth
}

// surprise compares a node with what was expected of it, beyond what the errors of the readings explain.
func (s *scout) surprise(l leap, n node) float64 {
	last := s.last()
	switch {
	case last.blind() && n.distance > last.distance:
		return 2
	case last.blind() || n.blind() && s.ladder >= 0:
		return 0
	case n.blind():
		return 2
	}
	slowing := math.Log(last.speed / n.speed)
	if k := len(s.nodes); k > 1 && !last.corner && !s.nodes[k-2].blind() {
		expected := math.Log(s.nodes[k-2].speed/last.speed) * min(l.length/last.length, 3)
		if logs := math.Log(n.distance/last.distance) / math.Log(last.distance/s.nodes[k-2].distance); math.Abs(logs*last.length/l.length-1) < 0.6 {
			expected = math.Log(s.nodes[k-2].speed/last.speed) * logs // a power of the distance
		}
		slowing -= expected
	}
	return min(max(sphere.Distance(n.heading, l.aim)-2*(n.wobble+2*last.wobble), 0)+max(math.Abs(slowing)-2*(n.doubt+2*last.doubt), 0), 4)
}

// extend adds a leg, which ends early if it enters the goal.
func (s *scout) extend(n node) error {
	last := s.last()
	if s.goal.holds(n.at) && !n.blind() && !last.blind() {
		chord, outside, inside := s.between(last.at, n.at), 0.0, 1.0
		for range 40 {
			if middle := (outside + inside) / 2; s.goal.holds(s.move(last.at, sphere.Scaled(middle, chord))) {
				inside = middle
			} else {
				outside = middle
			}
		}
		if inside < 1 {
			end := s.move(last.at, sphere.Scaled(inside, chord))
			n.speed, n.at = speedBetween(last, &n, inside, s.distance(end)), end
		}
	}
	if err := s.keep(n); err != nil {
		return err
	}
	// Even a steady scout takes the noise at first, or it could follow a crest, as no chain does.
	if n := s.last(); n.takesNoise() && s.ladder < 0 && !s.goal.holds(n.at) && (s.jostle != 0 || s.importance(n) > 0.997) {
		kick := sphere.Tangent(n.heading, sampleNormal(n.noise, s.chain.Key("jostle").Derive(uint64(math.Abs(s.jostle))).Derive(uint64(len(s.nodes)))))
		n.at = s.move(n.at, sphere.Scaled(math.Copysign(min(math.Sqrt(n.time)*norm(kick), n.distance/20), s.jostle), sphere.Unit(kick)))
	}
	return nil
}

// takesNoise reports whether the noise across the heading adds up over a leg. In a plain burst it may be only the width of a ridge.
func (n node) takesNoise() bool { return n.method == ByDrift || n.balanced }

func (s *scout) keep(n node) error {
	if n.distance, n.reached, s.seen = s.distance(n.at), n.at, n.at; n.method == ByDrift {
		if err := s.readNoise(&n.reading, len(s.nodes) == 0 || s.importance(&n) > 0.02); err != nil {
			return err
		}
	}
	if n.blind() && s.ladder < 0 {
		s.ladder = len(s.nodes)
	}
	if s.nodes = append(s.nodes, n); len(s.nodes) > 1 && s.ladder < 0 {
		s.time(len(s.nodes) - 1)
	}
	s.elapsed += s.last().time
	s.chain.Options.Progress("following the path", int64(100*max(1-math.Log(2+n.distance)/math.Log(2+s.nodes[0].distance), 0)), 100)
	return nil
}
