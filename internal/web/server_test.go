package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/report"
	"github.com/fluidlim/fluidlim/scene"
)

// A fixture calls a server's handler directly.
type fixture struct {
	*Server
	http.Handler
}

func newFixture(timeout time.Duration) fixture {
	s := &Server{Timeout: timeout, Words: func(a fluidlim.Analysis, _ bool, _ []string) report.Report {
		return report.Report{Ergodicity: a.Ergodicity}
	}}
	return fixture{s, s.handler()}
}

func (f fixture) send(ctx context.Context, method, url, origin string, body []byte) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, method, url, bytes.NewReader(body)), httptest.NewRecorder()
	if origin != "" {
		r.Header.Set("Origin", origin)
	}
	f.ServeHTTP(w, r)
	return w
}

const here = "http://127.0.0.1:7315"

func (f fixture) ask(ctx context.Context, name string, q request) *httptest.ResponseRecorder {
	body, _ := json.Marshal(q)
	return f.send(ctx, http.MethodPost, here+"/api/"+name, here, body)
}

func decoded[T any](t *testing.T, w *httptest.ResponseRecorder) (value T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil {
		t.Fatalf("%v in %.200s", err, w.Body)
	}
	return value
}

func TestItListensOnLoopbackOnly(t *testing.T) {
	listener, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		t.Error(listener.Addr())
	}
}

func TestHostOriginAndSizeAreChecked(t *testing.T) {
	f, good := newFixture(time.Minute), `{"problem": {"kind": "example", "example": "queue"}}`
	for _, c := range []struct {
		method, url, origin, body string
		status                    int
	}{
		{"GET", here + "/", "", "", 200},
		{"GET", "http://localhost:9000/page.js", "", "", 200},
		{"GET", "http://other.example/", "", "", 403},
		{"GET", "http://localhost.example:7315/", "", "", 403},
		{"GET", here + "/server.go", "", "", 404},
		{"GET", here + "/api/verdict", "", "", 404},
		{"POST", here + "/api/verdict", here, good, 200},
		{"POST", here + "/api/verdict", "", good, 403},
		{"POST", here + "/api/verdict", "null", good, 403},
		{"POST", here + "/api/verdict", "http://127.0.0.1:8000", good, 403},
		{"POST", "http://other.example/api/verdict", "http://other.example", good, 403},
		{"POST", here + "/api/verdict", here, `{"problem": {"exec": "true"}}`, 400},
		{"POST", here + "/api/verdict", here, `{"tab": "` + strings.Repeat("x", MaxRequest) + `"}`, 413},
	} {
		if w := f.send(t.Context(), c.method, c.url, c.origin, []byte(c.body)); w.Code != c.status {
			t.Errorf("%s %s from %q: status %d, want %d", c.method, c.url, c.origin, w.Code, c.status)
		}
	}
}

func TestNoPathFromThePageIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	const program, needsData = "parameters { real x; } model { x ~ normal(0, 1); }", "data { real s; } parameters { real x; } model { x ~ normal(0, s); }"
	for name, text := range map[string]string{"model.stan": program, "data.json": `{"s": 1}`} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	whole, _ := filepath.Abs("model.stan")
	f := newFixture(time.Minute)
	for p, want := range map[problem]string{
		{Kind: "example", Example: "model.stan"}:                                    "unknown example",
		{Kind: "stan", ProgramName: whole}:                                          "type or load",
		{Kind: "stan", Program: "#include model.stan", ProgramName: "other.stan"}:   "cannot include",
		{Kind: "stan", Program: fmt.Sprintf("#include %q", whole)}:                  "cannot include",
		{Kind: "stan", Program: needsData, DataName: "data.json"}:                   "variable s",
		{Kind: "stan", Program: needsData, DataName: "data.json", Data: `{"t": 1}`}: "variable s",
		{Kind: "exec", Formula: "true"}:                                             "a model is",
	} {
		if got := decoded[failure](t, f.ask(t.Context(), "scene", request{Problem: p})); !strings.Contains(got.Error, want) {
			t.Errorf("%+v: %q, want %s", p, got.Error, want)
		}
	}
	if got := decoded[failure](t, f.ask(t.Context(), "scene", request{Problem: problem{Kind: "stan", Program: needsData, Data: `{"s": 2}`}})); got.Error != "" {
		t.Error(got.Error)
	}
}

func TestAFaultHasItsPlace(t *testing.T) {
	f := newFixture(time.Minute)
	for p, want := range map[problem]failure{
		{Kind: "logpdf", Formula: "-x^2 + exq(y)"}:                       {Field: "formula", Offset: 7},
		{Kind: "stan", Program: "// 𝜏\nparameters { rael x; } model {}"}: {Field: "program", Offset: 19},
		{Kind: "logpdf", Formula: "-a*x^2", Set: "a=1+"}:                 {},
		{Kind: "logpdf", Formula: "-x^2", Scale: "big"}:                  {},
		{Kind: "logpdf", Formula: "-x^2-y^2", Plane: "x,z"}:              {},
	} {
		if got := decoded[failure](t, f.ask(t.Context(), "scene", request{Problem: p})); got.Error == "" || got.Field != want.Field || got.Offset != want.Offset {
			t.Errorf("%+v: %+v", p, got)
		}
	}
}

func TestARaceStartsWhereItIsAsked(t *testing.T) {
	q := request{Problem: problem{Kind: "example", Example: "wedge"}, Start: &scene.Point{0.3, -0.4}, Radius: 1e4}
	paths := decoded[scene.Paths](t, newFixture(time.Minute).ask(t.Context(), "race", q))
	if len(paths.Races) != 1 || len(paths.Races[0].Chains) != racers || paths.Time < 1.25 || paths.Time > 1.26 { // 0.5·√(2π)
		t.Fatalf("%d races to time %g", len(paths.Races), paths.Time)
	}
	for _, c := range paths.Races[0].Chains {
		first, last := c.Path[0], c.Path[len(c.Path)-1]
		if x, y := first[0]-0.3, first[1]+0.4; x*x+y*y > 1e-20 || last[0]*last[0]+last[1]*last[1] > 0.04*0.04 { // five deviations
			t.Errorf("a chain runs from %v to %v", first, last)
		}
	}
}

// With "wait" a request runs until it is cancelled.
func waiting(t *testing.T) (began chan struct{}) {
	began = make(chan struct{})
	answers["wait"] = func(ctx context.Context, _ *workspace, _ request) (any, error) {
		began <- struct{}{}
		<-ctx.Done()
		return nil, ctx.Err()
	}
	t.Cleanup(func() { delete(answers, "wait") })
	return began
}

func TestANewRequestCancelsTheOld(t *testing.T) {
	began, f := waiting(t), newFixture(time.Minute)
	queue, wedge := problem{Kind: "example", Example: "queue"}, problem{Kind: "example", Example: "wedge"}
	ctx, cancel := context.WithCancel(t.Context())
	wait := func(tab string) chan int {
		status := make(chan int, 1)
		go func() { status <- f.ask(ctx, "wait", request{Tab: tab, Problem: queue}).Code }()
		<-began
		return status
	}
	first, otherTab := wait("a"), wait("b")
	second := wait("a")
	if status := <-first; status != http.StatusConflict {
		t.Errorf("after one of its own name: %d", status)
	}
	f.ask(ctx, "scene", request{Tab: "b", Problem: queue})
	f.ask(ctx, "scene", request{Tab: "a", Problem: wedge})
	if status := <-second; status != http.StatusConflict {
		t.Errorf("after another problem: %d", status)
	}
	if cancel(); <-otherTab == http.StatusConflict {
		t.Error("one tab's requests cancelled another's")
	}
}

func TestWorkStopsAtTheLimitAndLeavesNothingBehind(t *testing.T) {
	f, q := newFixture(time.Microsecond), request{Problem: problem{Kind: "example", Example: "funnel"}}
	for _, limit := range []time.Duration{time.Microsecond, 3 * time.Millisecond} {
		f.Timeout = limit
		if got := decoded[failure](t, f.ask(t.Context(), "report", q)); !strings.Contains(got.Error, "the page's limit") {
			t.Errorf("%v: %q", limit, got.Error)
		}
	}
	if f.Timeout = time.Minute; !strings.Contains(f.ask(t.Context(), "report", q).Body.String(), "<svg") {
		t.Error("the problem stays broken")
	}
}
