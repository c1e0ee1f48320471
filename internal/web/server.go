// Package web is the page of fluidlim serve, and the calls behind it.
//
// What comes from the page is only ever a formula, a program's text, data or a setting. No path is opened and no command is run.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/report"
)

//go:embed page
var files embed.FS

// MaxRequest is the limit on a request's bytes: a program and its data.
const MaxRequest = 4 << 20

// No more than so many requests run, or programs compile, at once.
const mostRunning, mostCompiling = 16, 2

// A Server answers the page.
type Server struct {
	// Timeout bounds the work of each request.
	Timeout time.Duration
	Threads int
	// Words turns an analysis into those of a report.
	Words func(a fluidlim.Analysis, own bool, notes []string) report.Report

	compiling chan struct{}
	mutex     sync.Mutex
	running   []*call
	recent    []*workspace // the latest comes last
}

// Listen takes a port on the loopback interface, and no other. Port 0 is any free one.
func Listen(port int) (net.Listener, error) {
	return net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
}

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	const patience = 15 * time.Second
	server := &http.Server{
		Handler: s.handler(), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: patience, WriteTimeout: s.Timeout + 2*patience, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) handler() http.Handler {
	s.compiling = make(chan struct{}, mostCompiling)
	page, _ := fs.Sub(files, "page") // it is embedded
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /api/choices", func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, choices()) })
	for name, answer := range answers {
		mux.HandleFunc("POST /api/"+name, func(w http.ResponseWriter, r *http.Request) { s.serveCall(w, r, name, answer) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		// A foreign name that resolves to this machine shows in Host. Any port will do, so that a tunnel works.
		switch name, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin"); {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, name):
			send(w, http.StatusForbidden, failure{Error: "this page answers only as 127.0.0.1 or localhost"})
		case origin != "http://"+r.Host && (origin != "" || r.Method == http.MethodPost):
			send(w, http.StatusForbidden, failure{Error: "the request's Origin must be this page's own"})
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// A call is a request under way.
type call struct {
	tab, name string
	problem   problem
	cancel    context.CancelCauseFunc
}

var errReplaced = errors.New("a newer request took the place of this one")

// begin cancels the tab's calls that this one makes pointless: those of its own name, and those on another problem.
func (s *Server) begin(c *call) (admitted bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, old := range s.running {
		if old.tab == c.tab && (old.name == c.name || old.problem != c.problem) {
			old.cancel(errReplaced)
		}
	}
	if admitted = len(s.running) < mostRunning; admitted {
		s.running = append(s.running, c)
	}
	return admitted
}

func (s *Server) end(c *call) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running = slices.DeleteFunc(s.running, func(other *call) bool { return other == c })
}

func (s *Server) serveCall(w http.ResponseWriter, r *http.Request, name string, answer answer) {
	var q request
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxRequest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&q); errors.As(err, new(*http.MaxBytesError)) {
		send(w, http.StatusRequestEntityTooLarge, failure{Error: fmt.Sprintf("a program and its data may have %d MB here; the command line takes more", MaxRequest>>20)})
		return
	} else if err != nil {
		send(w, http.StatusBadRequest, failure{Error: fmt.Sprintf("the request cannot be read: %.200v", err)})
		return
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	ctx, stop := context.WithTimeoutCause(ctx, s.Timeout, fault.Inputf("this took over %v, which is the page's limit; raise it with --timeout, or use the command line", s.Timeout))
	defer stop()
	c := &call{q.Tab, name, q.Problem, cancel}
	if !s.begin(c) {
		send(w, http.StatusServiceUnavailable, failure{Error: "too many requests are under way"})
		return
	}
	defer s.end(c)

	space := s.workspaceOf(q.Problem)
	result, err := answer(ctx, space, q)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	// A fault in what the user typed is an ordinary answer, and no error for the browser's console.
	switch f, isFile := result.(file); {
	case errors.Is(err, errReplaced):
		send(w, http.StatusConflict, failure{Error: err.Error()})
	case err != nil:
		send(w, http.StatusOK, q.Problem.explain(err))
	case isFile:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(f) // the page may have gone
	default:
		send(w, http.StatusOK, result)
	}
}

func send(w http.ResponseWriter, status int, value any) {
	text, err := json.Marshal(value)
	if err != nil {
		send(w, http.StatusOK, failure{Error: "the answer holds a number that cannot be shown: " + err.Error()})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(text) // the page may have gone
}
