package model

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/fluidlim/fluidlim/internal/child"
	"github.com/fluidlim/fluidlim/internal/fault"
)

// DefaultTimeout is how long a command may take to start, and over each batch of points.
const DefaultTimeout = time.Minute

// execCost is what eight gradients of a small PyMC model take.
const execCost = 1e5

// An Exec is a log density that another process serves, by the protocol of
// docs/exec.md. It is a black box, like a [Function].
type Exec struct {
	// Command is run by the system's shell.
	Command string
	// Timeout is 0 for DefaultTimeout.
	Timeout time.Duration
}

// Start runs the command, and returns its model. The command and its own
// children end when stop is called, ctx ends, or this process does. Stop
// returns the last lines of their standard error, unless an error has shown them.
func (e Exec) Start(ctx context.Context) (m *Model, stop func() (messages string), err error) {
	switch {
	case strings.TrimSpace(e.Command) == "":
		return nil, nil, fault.Inputf("the command is empty")
	case e.Timeout < 0:
		return nil, nil, fault.Inputf("the timeout must be positive, not %v", e.Timeout)
	}
	process, err := child.Start(ctx, e.Command, cmp.Or(e.Timeout, DefaultTimeout))
	if err != nil {
		return nil, nil, err
	}
	if m, err = (blackBox{process.Names, process.Gradient, process.Evaluate, process.Fail, execCost}).model(); err != nil {
		return nil, nil, process.Fail(err)
	}
	return m, process.Stop, nil
}
