package burnin

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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
	missed   float64 // how far from the leap's first guess it lies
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
	regimeDoubt float64

	nodes   []node
	elapsed float64
	ladder  int // the first node of a stretch that awaits a power law, or −1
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
			if end, done, err := s.finish([]model.Point{last.at}, s.elapsed); done || err != nil {
				return end, err
			}
			tryWithin = ahead / 4
		} else if ahead > s.affordable() {
			tryWithin = s.affordable() / 8
		}
		if s.ladder < 0 && s.diffuses(last) {
			return s.diffuse(last.at)
		}
		if err = s.obstacle(last); err == nil {
			length, err = s.advance(length)
		}
	}
	return sample{}, err
}

// obstacle says why the path cannot go on from a node.
func (s *scout) obstacle(n *node) error {
	switch gone := n.distance / (s.nodes[0].distance + 100); {
	case n.blind() && !s.chain.Sampler.Traits().Bounded, n.blind() && n.distance < 30:
		return refuse(Frozen, "most chains made no move in %d steps at %v", s.patience, n.at)
	case n.resting:
		return refuse(Stranded, "it comes to rest about %v", n.at)
	case n.doubt > vague || n.distance < shortestLeap:
		return refuse(Unknown, "no drift stands out from the noise at %v", n.at)
	case gone > departure || n.distance > 1e280 || gone > 30 && s.work > s.limit:
		return refuse(Never, "its drift leads outward, and was followed as far as %v", n.at)
	case s.work > s.limit:
		return refuse(Unknown, "its path is too costly to follow past %v", n.at)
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
		length = max(length, shortestLeap)
		share, l := length/last.distance, s.plan(length)
		tolerance := min(s.care*pathTolerance/math.Sqrt(importance), 0.03)
		d := demand{wanted: min(s.care*speedError/math.Sqrt(importance), 0.04), work: s.budget * max(share*importance, 1e-3), reach: length / 2}
		if s.ladder >= 0 { // its nodes are read again
			d.wanted, d.work = 0.04, s.budget/100
		}
		n, solved, err := s.land(l, 2*tolerance, demand{max(d.wanted, 0.03), d.work, d.reach, nil})
		if err != nil {
			return 0, err
		}
		shortest := length == shortestLeap
		if !solved {
			if shortest || s.work > s.limit {
				return 0, refuse(Unknown, "its path cannot be followed past %v", last.at)
			}
			length /= 4
			continue
		}
		n.distance, n.surprise = s.distance(n.at), s.surprise(l, n)
		tolerance = min(tolerance, s.care*pathTolerance/math.Sqrt(s.importance(&n)))
		growth := math.Cbrt(tolerance / (share * n.surprise))
		turnsBack := !n.blind() && floats.Dot(n.heading, l.aim) < -0.99
		switch {
		case shortest && turnsBack:
			return 0, refuse(Stranded, "it comes to rest about %v", n.at)
		case !shortest && (growth < 1 || turnsBack || n.doubt > vague && length > 30):
			length *= max(min(0.8*growth, 0.6), 0.3)
			continue
		}
		if n.method == ByBursts && n.doubt > d.wanted && n.doubt < vague {
			if n.reading, err = s.readBurst(n.at, d); err != nil {
				return 0, err
			}
		}
		n.corner = n.surprise > 0.3
		return length * min(0.85*growth, 2.5), s.extend(n)
	}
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
	if n := s.last(); s.jostle != 0 && s.ladder < 0 && !n.corner {
		kick := sphere.Tangent(n.heading, sampleNormal(n.noise, s.chain.Key("jostle").Derive(uint64(math.Abs(s.jostle))).Derive(uint64(len(s.nodes)))))
		// Across a ridge a burst shows only the ridge's own width, which does not add up over a leg.
		if size := math.Sqrt(n.time) * norm(kick); n.method == ByDrift || n.balanced || norm(kick) > 0.3*math.Sqrt(mat.Trace(n.noise)/float64(s.dim)) {
			n.at = s.move(n.at, sphere.Scaled(math.Copysign(min(size, n.length/4), s.jostle), sphere.Unit(kick)))
		}
	}
	return nil
}

func (s *scout) keep(n node) error {
	if n.distance = s.distance(n.at); n.method == ByDrift {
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
