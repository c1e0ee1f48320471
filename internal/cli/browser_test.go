package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// A tab is a page in Chromium. It fails its test on a console error, or a request that leaves its origin.
type tab struct {
	testing.TB
	ctx context.Context
}

func newTab(t testing.TB, origin string) tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("FLUIDLIM_REQUIRE_BROWSER") != "" {
		t.Fatalf("chromium is required: %v", err)
	} else if err != nil {
		t.Skip("there is no chromium on the PATH")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), // which stop background networking and sync
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1300, 900), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watchers sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		cancel()
		watchers.Wait()
	})
	b := tab{t, ctx}
	b.do()
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for m, err := range messages {
			if err == nil {
				t.Errorf("the console says: %s", m.Text)
			}
		}
	})
	watchers.Go(func() {
		seen := 0
		for r, err := range requests {
			if err != nil {
				break
			} else if seen++; !strings.HasPrefix(strings.TrimPrefix(r.Request.URL, "blob:"), origin) && r.Request.URL != "data:," {
				t.Errorf("a request to %s", r.Request.URL)
			}
		}
		if seen == 0 {
			t.Error("no request was seen, so none was checked")
		}
	})
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func result[T any](b tab, action chromedp.Action[T]) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.Fatal(err)
	}
	return value
}

func evaluate[T any](b tab, script string) T {
	b.Helper()
	return result(b, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// expect waits until a script's value, as text, matches a pattern.
func (b tab) expect(script, pattern string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(25 * time.Millisecond) {
		if got := evaluate[string](b, "String("+script+")"); regexp.MustCompile(pattern).MatchString(got) {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("%s is %q, want %s", script, got, pattern)
		}
	}
}

// reads waits for the text of an element.
func (b tab) reads(selector, pattern string) {
	b.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q)?.textContent", selector), pattern)
}

// fitsAPhone checks that nothing is wider than a narrow screen, and that each picture fills it.
func (b tab) fitsAPhone(pictures string) {
	b.Helper()
	b.do(chromedp.EmulateViewport(360, 740))
	b.expect("document.documentElement.scrollWidth <= 360", "true")
	b.expect(fmt.Sprintf("Math.min(...[...document.querySelectorAll(%q)].map(e => e.getBoundingClientRect().width))", pictures), `^3\d\d\b`)
}

// serve runs the command until the test ends, and returns the address that it prints.
func serve(t testing.TB) string {
	ctx, stop := context.WithCancel(context.Background())
	output, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- run(ctx, []string{"serve", "--port", "0"}, stdout, os.Stderr)
	}()
	t.Cleanup(func() {
		if stop(); <-status != exitAnswer {
			t.Error("serve did not stop cleanly")
		}
	})
	line, _ := bufio.NewReader(output).ReadString('\n')
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	if address == "" {
		t.Fatalf("serve printed %q", line)
	}
	return address
}
