package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/scene"
)

// A memo keeps the first result that is not an error. Callers take turns, each under its own context.
type memo[T any] struct {
	turn  chan struct{}
	value *T
}

func newMemo[T any]() *memo[T] { return &memo[T]{turn: make(chan struct{}, 1)} }

func (m *memo[T]) get(ctx context.Context, compute func() (T, error)) (value T, err error) {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if m.value == nil {
		if value, err = compute(); err != nil {
			return value, err
		}
		m.value = &value
	}
	return *m.value, nil
}

// A workspace keeps what has been worked out for one problem, so that a click has only to run the chains.
type workspace struct {
	server   *Server
	problem  problem
	loading  *memo[loaded]
	analysis *memo[fluidlim.Analysis]
	staging  *memo[staged]
}

type loaded struct {
	fluidlim.Problem
	notes []string
}

// A staged problem has the backdrop of its picture: the flow, or where there is none the level curves.
type staged struct {
	stage   *scene.Stage
	Levels  scene.Levels `json:"levels"`
	Flow    scene.Flow   `json:"flow"`
	Sampler string       `json:"sampler"`
	Names   []string     `json:"parameters"`
	Notes   []string     `json:"notes"`
}

// kept is the number of workspaces that outlive their requests.
const kept = 4

func (s *Server) workspaceOf(p problem) *workspace {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w := &workspace{s, p, newMemo[loaded](), newMemo[fluidlim.Analysis](), newMemo[staged]()}
	if i := slices.IndexFunc(s.recent, func(old *workspace) bool { return old.problem == p }); i >= 0 {
		w = s.recent[i]
		s.recent = slices.Delete(s.recent, i, i+1)
	}
	s.recent = append(slices.Delete(s.recent, 0, max(len(s.recent)+1-kept, 0)), w)
	return w
}

func (w *workspace) settings() fluidlim.Settings { return fluidlim.Settings{Threads: w.server.Threads} }

// load leaves a compilation behind when ctx ends, since that takes no context. The interpreter's own limit on work ends it.
func (w *workspace) load(ctx context.Context) (loaded, error) {
	return w.loading.get(ctx, func() (loaded, error) {
		select {
		case w.server.compiling <- struct{}{}:
		case <-ctx.Done():
			return loaded{}, ctx.Err()
		}
		var l loaded
		done := make(chan error, 1)
		go func() {
			defer func() {
				if <-w.server.compiling; recover() != nil {
					done <- fmt.Errorf("fluidlim failed on this model, which is a bug; the command line will show where")
				}
			}()
			var err error
			if l.Sampler, err = w.problem.sampler(); err == nil {
				l.Model, err = w.problem.compile(func(note string) { l.notes = append(l.notes, note) })
			}
			done <- err
		}()
		select {
		case err := <-done:
			return l, err
		case <-ctx.Done():
			return loaded{}, ctx.Err()
		}
	})
}

func (w *workspace) analyze(ctx context.Context) (fluidlim.Analysis, error) {
	return w.analysis.get(ctx, func() (fluidlim.Analysis, error) {
		l, err := w.load(ctx)
		if err != nil {
			return fluidlim.Analysis{}, err
		}
		return fluidlim.Analyze(ctx, l.Problem, w.settings())
	})
}

func (w *workspace) view(ctx context.Context, l loaded) (view scene.View, err error) {
	if strings.TrimSpace(w.problem.Plane) != "" {
		view.Names = scene.SplitNames(w.problem.Plane)
	} else if l.Model.Dim() > 2 {
		a, err := w.analyze(ctx)
		return scene.View{Finding: scene.Worst(a.Findings)}, err
	}
	return view, nil
}

func (w *workspace) staged(ctx context.Context) (staged, error) {
	return w.staging.get(ctx, func() (s staged, err error) {
		l, err := w.load(ctx)
		if err != nil {
			return s, err
		}
		view, err := w.view(ctx, l)
		if err != nil {
			return s, err
		}
		// The stage outlives this request, unless that is cancelled while it is being built.
		lasting, cancel := context.WithCancel(context.Background())
		stop := context.AfterFunc(ctx, cancel)
		defer func() {
			if !stop() {
				err = ctx.Err()
			}
		}()
		if s.stage, err = fluidlim.Stage(lasting, l.Problem, w.settings()); err != nil {
			return s, err
		}
		s.Sampler, s.Names, s.Notes = s.stage.Sampler, l.Model.Parameters(), l.notes
		if s.Levels.Plane, err = s.stage.Plane(ctx, view); err != nil {
			return s, err
		}
		if s.Flow, err = s.stage.Flow(ctx, s.Levels.Plane); err == nil && s.Flow.Obstacle != "" {
			s.Levels, err = s.stage.Backdrop(ctx, s.Levels.Plane)
		}
		return s, err
	})
}
