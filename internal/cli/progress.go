package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress draws a bar at a terminal, once the work has gone on long enough to need one.
type progress struct {
	terminal io.Writer // nil elsewhere
	began    time.Time

	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	task  string
}

const patience = time.Second

func newProgress(w io.Writer) *progress {
	p := &progress{began: time.Now()}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = w
	}
	return p
}

func (p *progress) report(task string, done, total int64) {
	if p.terminal == nil || time.Since(p.began) < patience {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar == nil || task != p.task || total != p.bar.GetMax64() || p.bar.IsFinished() {
		p.task, p.bar = task, progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetDescription(task),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionShowCount()) // without a count, the bar is drawn only when its percentage changes
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn must not stop the work
}

func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
