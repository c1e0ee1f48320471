//go:build unix

package child

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// With the argument "serve", this binary is a child with the density 10x + y, and the gradient (x, y).
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	os.Stdout.WriteString("fluidlim-1\tgradients\tx\ty\r\n")
	var header struct{ Count, Gradients int32 }
	for binary.Read(os.Stdin, binary.LittleEndian, &header) == nil && header.Count <= maxBatch {
		points, values := make([][2]float64, header.Count), []float64{}
		_ = binary.Read(os.Stdin, binary.LittleEndian, points)
		for _, p := range points {
			values = append(values, 10*p[0]+p[1])
		}
		for _, part := range []any{[]byte("logp"), values, points[:header.Count*header.Gradients], []byte("done")} {
			_ = binary.Write(os.Stdout, binary.LittleEndian, part)
		}
	}
	os.Stderr.WriteString("goodbye\x1b[2J")
}

func TestALargeBatchIsSplit(t *testing.T) {
	p, err := Start(t.Context(), "'"+os.Args[0]+"' serve", time.Minute)
	if err != nil || strings.Join(p.Names, " ") != "x y" || !p.Gradient {
		t.Fatal(p, err)
	}
	const count = 2*maxBatch + 5
	points := make([]float64, 2*count)
	for i := range points {
		points[i] = float64(i)
	}
	for _, gradients := range [][]float64{nil, make([]float64, 2*count)} {
		values := make([]float64, count)
		if err := p.Evaluate(points, values, gradients); err != nil {
			t.Fatal(err)
		}
		for k, value := range values {
			if value != float64(22*k+1) || gradients != nil && gradients[2*k+1] != points[2*k+1] {
				t.Fatalf("point %d has the value %g", k, value)
			}
		}
	}
	if messages := p.Stop(); !strings.HasSuffix(messages, "goodbye [2J") {
		t.Errorf("the messages are %q", messages)
	}
	if p.Evaluate(points[:2], points[:1], nil) == nil {
		t.Error("a stopped child answered")
	}
}

// withDescendant starts a command that first leaves a process behind, and waits at the end of the test for that to go.
func withDescendant(ctx context.Context, t *testing.T, command string, timeout time.Duration) (*Process, error) {
	path := filepath.Join(t.TempDir(), "held")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		if _, err := os.ReadFile(path); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-gone })
	return Start(ctx, `exec 3>"`+path+`"; sleep 3600 >/dev/null & `+command, timeout)
}

const greet = `printf 'fluidlim-1\tvalues\tx\n'; `

func TestFailuresAreNamedAndLeaveNothing(t *testing.T) {
	for command, want := range map[string]string{
		"echo oops >&2; exit 3":                   "ended (exit status 3) before its greeting\nthe command's standard error ended with:\n  oops",
		"seq 100000 >&2; exit 1":                  "with:\n  99981\n",
		"printf hello; sleep 3600":                `wrote "hello" in place of its greeting`,
		"yes":                                     `wrote "y\ny\n`,
		`printf 'fluidlim-1\tx\n'`:                `must offer "values" or "gradients"`,
		`printf 'fluidlim-1\t'; cat /dev/zero`:    "passes the limit",
		greet + "kill -s KILL $$":                 "ended (signal: killed) before its reply",
		greet + "printf logp123":                  "ended (exit status 0) before its reply",
		greet + "echo debug; sleep 3600":          `wrote "debug\n" in place of a reply`,
		greet + "printf logp12345678+done; cat":   "in place of the end of a reply of 1 number",
		greet + "exec >&-; sleep 3600":            "closed its standard output",
		greet + "echo stuck here >&2; sleep 3600": "no reply within 1s; if it is only slow, raise the timeout (--exec-timeout)\nthe command's standard error ended with:\n  stuck here",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			timeout := time.Minute
			if strings.Contains(want, "within") {
				timeout = time.Second
			}
			p, err := withDescendant(context.Background(), t, command, timeout)
			if err == nil {
				err = p.Evaluate([]float64{1}, []float64{0}, nil)
				if again := p.Evaluate([]float64{1}, []float64{0}, nil); again != err {
					t.Errorf("the next request gave %v", again)
				}
			}
			if !errors.Is(err, fault.ErrInput) || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", command, err)
			}
		})
	}
}

func TestStoppingAndCancellingLeaveNothing(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stopped, err := withDescendant(context.Background(), t, greet+"sleep 3600", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	stopped.Stop()
	hung, err := withDescendant(ctx, t, greet+"sleep 3600", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(10*time.Millisecond, cancel)
	if err := hung.Evaluate([]float64{1}, []float64{0}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
