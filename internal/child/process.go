// Package child runs a log density in another process, and speaks the protocol of docs/exec.md with it.
package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// grace is how long a child that has been asked to end, or has closed its output, may take to exit.
const grace = 2 * time.Second

// A Process is a running child. It is safe for concurrent use, and answers one request at a time.
type Process struct {
	Names    []string
	Gradient bool // it can give gradients

	timeout  time.Duration
	requests *os.File
	replies  *bufio.Reader
	messages tail

	running context.Context // ends, with the reason, when the child is to be killed
	kill    context.CancelCauseFunc
	exited  chan struct{} // closed once its processes are gone, and its messages read
	status  *os.ProcessState

	mutex   sync.Mutex
	failure error
	buffer  []byte
}

// Start runs a shell command and reads its greeting. That, and each reply, may
// take up to timeout. The child and its descendants end with ctx, with
// [Process.Stop], on a failure, or with this process, however that ends.
func Start(ctx context.Context, command string, timeout time.Duration) (*Process, error) {
	p := &Process{timeout: timeout, exited: make(chan struct{})}
	if err := p.launch(ctx, command); err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	if err := p.converse("greeting", p.readGreeting); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) launch(ctx context.Context, command string) (err error) {
	var readers, writers [3]*os.File
	for i := 0; i < len(readers) && err == nil; i++ {
		readers[i], writers[i], err = os.Pipe()
	}
	ours, theirs := []*os.File{writers[0], readers[1], readers[2]}, []*os.File{readers[0], writers[1], writers[2]}
	defer closeAll(theirs...)
	cmd := shell(command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	var killFamily func()
	if err == nil {
		killFamily, err = startFamily(cmd)
	}
	if err != nil {
		closeAll(ours...)
		return err
	}
	killFamily = sync.OnceFunc(killFamily)

	p.requests, p.replies = ours[0], bufio.NewReaderSize(ours[1], maxGreeting)
	p.running, p.kill = context.WithCancelCause(ctx)
	context.AfterFunc(p.running, func() {
		killFamily()
		_ = cmd.Process.Kill() // in case it has left its family
		closeAll(ours[:2]...)
	})
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(&p.messages, ours[2]) // an error only ends the messages
		close(drained)
	}()
	go func() {
		_ = cmd.Wait() // the status says as much
		p.status = cmd.ProcessState
		killFamily()
		waitFor(drained)
		closeAll(ours[2])
		close(p.exited)
	}()
	return nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to flush
	}
}

// waitFor reports whether done was closed within the grace period.
func waitFor(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}

// converse runs one exchange under the timeout. Its failure ends the child, and every later exchange.
func (p *Process) converse(awaited string, exchange func() error) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.failure != nil {
		return p.failure
	}
	timer := time.AfterFunc(p.timeout, func() {
		p.kill(fault.Inputf("the command gave no %s within %v; if it is only slow, raise the timeout (--exec-timeout)", awaited, p.timeout))
	})
	err := exchange()
	timer.Stop()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fault.Inputf("the command closed its standard output before its %s", awaited)
		if waitFor(p.exited) {
			err = fault.Inputf("the command ended (%v) before its %s", p.status, awaited)
		}
	}
	if err != nil {
		p.failure = p.end(err)
	}
	return p.failure
}

// Fail ends the child for a fault in its answers, and returns that with the child's last messages.
func (p *Process) Fail(cause error) error { return p.converse("", func() error { return cause }) }

// end kills the child, and returns the first reason for that.
func (p *Process) end(reason error) error {
	p.kill(reason)
	<-p.exited
	if messages := p.messages.take(); messages != "" {
		return fmt.Errorf("%w\n%s", context.Cause(p.running), messages)
	}
	return context.Cause(p.running)
}

// Stop ends the child, and returns its last messages, unless an error has already shown them.
func (p *Process) Stop() string {
	closeAll(p.requests)
	waitFor(p.exited)
	p.kill(errors.New("the command has been stopped"))
	<-p.exited
	return p.messages.take()
}
