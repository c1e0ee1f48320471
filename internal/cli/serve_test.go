package cli

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// markup would add an element, were it not kept as text. It is also a file's name, on any system but Windows.
const markup = `<b id=x>it's &amp; $1`

// markedUpFiles writes a program and a table, with markup in a name, a comment, a title line and a heading.
func markedUpFiles(t *testing.T) (program, data string) {
	folder := t.TempDir()
	program, data = filepath.Join(folder, markup+".stan"), filepath.Join(folder, "y.csv")
	for path, text := range map[string]string{
		program: "// </pre>" + markup + "\ndata { int N; vector[N] y; }\nparameters { real mu; }\nmodel { y ~ normal(mu, 1); }\n",
		data:    markup + "\n\ny," + markup + "\n1,5\n2,6\n",
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Skip(err)
		}
	}
	return program, data
}

// clickAt clicks the picture at shares of its frame, from the lower left.
func (b tab) clickAt(across, up float64) {
	at := evaluate[[2]float64](b, fmt.Sprintf(`(r => [r.left + %g * r.width, r.bottom - %g * r.height])(document.querySelector("#chart > .frame").getBoundingClientRect())`, across, up))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// tabTo presses Tab until an element has the focus.
func (b tab) tabTo(id string) {
	b.Helper()
	for range 30 {
		if b.do(chromedp.KeyEvent(kb.Tab)); evaluate[string](b, "document.activeElement.id") == id {
			return
		}
	}
	b.Fatalf("Tab does not reach %s", id)
}

func TestThePageInABrowser(t *testing.T) {
	address, downloads := serve(t), t.TempDir()
	program, data := markedUpFiles(t)
	b := newTab(t, address)
	if _, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate(address))
	b.reads("#verdict", "^Geometric")
	b.expect(`document.querySelectorAll(".singular").length`, "^4$")
	b.expect(`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter(e => !e.labels.length && !e.ariaLabel).length`, "^0$")

	// A click starts chains there, and they run to the origin, in the middle of the frame.
	b.clickAt(0.75, 0.875)
	b.reads("#status", "^8 chains .* from r = 1,000")
	b.expect(`document.querySelector("#start").value`, `^0\.(59|6|61), 0\.(89|9|91)$`)
	b.expect(`[...document.querySelectorAll(".chain")].filter(path => {
		const from = path.getPointAtLength(0), to = path.getPointAtLength(path.getTotalLength());
		return Math.hypot(from.x - 427, from.y - 72.5) < 4 && Math.hypot(to.x - 306, to.y - 254) < 25;
	}).length`, "^8$")

	// The rest is by keyboard. A fault shows at its place, until it is mended.
	b.tabTo("kind")
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	b.tabTo("formula")
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)), chromedp.KeyEvent("-sqrq(1+x^2+y^2)^0.5"))
	b.reads("#formula-fault", `^Column 2: .*did you mean "sqrt"`)
	b.reads("#formula-fault mark", "^sqrq$")
	b.do(chromedp.KeyEvent(kb.Home + strings.Repeat(kb.ArrowRight, 5) + kb.Backspace + "t"))
	b.reads("#words", `^Subgeometric.*β = 0\.50`)
	b.reads("#formula-fault", "^$")
	b.tabTo("sampler")
	b.do(chromedp.KeyEvent("barker"))
	b.tabTo("scale")
	b.do(chromedp.KeyEvent("2"))
	b.reads("#about", "barker.*scale 2")
	b.tabTo("chart")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowLeft, 16) + kb.Enter))
	b.expect(`document.querySelector("#start").value`, `^-0\.[56]\d*, 0\.`)
	b.tabTo("radius")
	b.do(chromedp.KeyEvent("200" + kb.Enter))
	b.reads("#status", "^8 chains .* from r = 200,")
	for _, saved := range [][3]string{{"save-figure", "paths.svg", "<title>r = 200 "}, {"save-report", "report.html", "--sampler barker --scale 2"}} {
		b.tabTo(saved[0])
		b.do(chromedp.KeyEvent(kb.Enter))
		waitForFile(t, filepath.Join(downloads, saved[1]), saved[2])
	}

	// The link restores all of that.
	link, status := evaluate[string](b, "location.href"), evaluate[string](b, `document.querySelector("#status").textContent`)
	b.do(chromedp.Navigate(address + "?another#example=queue"))
	b.reads("#about", "Parameters: waiting")
	b.do(chromedp.Navigate(link))
	b.reads("#status", "^"+regexp.QuoteMeta(status)+"$")
	b.reads("#words", `β = 0\.50`)

	// Files are loaded by the browser, and their markup stays text.
	b.do(chromedp.Focus("#kind"), chromedp.KeyEvent(kb.End), chromedp.SetUploadFiles("#program-file", []string{program}), chromedp.SetUploadFiles("#data-file", []string{data}))
	b.reads("#about", "Parameters: mu")
	b.reads("#verdict", "eometric")
	b.do(chromedp.Focus("#program"), chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(chromedp.ModifierCtrl)), chromedp.KeyEvent(markup))
	b.reads("#program-fault pre", "^"+regexp.QuoteMeta(markup)+"$")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.Backspace, len(markup))), chromedp.Focus("#data"), chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)), chromedp.KeyEvent(markup+",z\r1,2"))
	b.reads("#fault, #program-fault:not(:empty)", regexp.QuoteMeta(markup))
	b.expect(`document.querySelector("b, #x")`, "^null$")
	b.fitsAPhone("#chart")
}

func waitForFile(t *testing.T, path, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(25 * time.Millisecond) {
		if text, err := os.ReadFile(path); bytes.Contains(text, []byte(want)) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s lacks %q (%v)", path, want, err)
		}
	}
}

func TestTheReportInABrowser(t *testing.T) {
	program, data := markedUpFiles(t)
	folder := t.TempDir()
	b := newTab(t, "file://"+folder)
	open := func(name string, args ...string) {
		var output strings.Builder
		if status := run(t.Context(), slices.Concat([]string{"analyze", "--report", filepath.Join(folder, name)}, args), &output, &output); status != exitAnswer {
			t.Fatal(&output)
		}
		b.do(chromedp.Navigate("file://" + filepath.Join(folder, name)))
	}
	t.Chdir(filepath.Dir(program))
	open("markup.html", filepath.Base(program), "--data", filepath.Base(data))
	b.reads("h1", "^"+regexp.QuoteMeta(markup))
	b.reads("#source", "^// </pre>"+regexp.QuoteMeta(markup))
	b.reads("#command", regexp.QuoteMeta(`analyze '<b id=x>it'\''s &amp; $1.stan' --report`))
	b.expect(`document.querySelector("b, #x")`, "^null$")

	open("funnel.html", "funnel")
	b.reads("#verdict", `^Subgeometric: .*\(frozen: v below`)
	b.reads(".finding.serious", `(?s)frozen: v below.*Remedy.*Mean step`)
	b.expect(`[...document.querySelectorAll("h2")].map(e => e.textContent)`, "^Findings,Evidence,Assumptions,To reproduce$")
	b.do(chromedp.KeyEvent(kb.End))
	b.expect("scrollY > 1000", "true")
	if pages := regexp.MustCompile(`/Type /Page\b`).FindAll(result(b, chromedp.PrintToPDF()), -1); len(pages) < 1 || len(pages) > 4 {
		t.Errorf("it prints on %d pages", len(pages))
	}
	b.fitsAPhone(".panels svg")
}

// BenchmarkClick times a click on the page, until the frame after the one in which its paths are drawn.
func BenchmarkClick(b *testing.B) {
	address := serve(b)
	for _, name := range []string{"wedge", "gaussian-mixture", "weibull-mixture", "funnel", "queue", "tandem", "eight-schools"} {
		b.Run(name, func(b *testing.B) {
			page := newTab(b, address)
			page.do(chromedp.Navigate(address + "#example=" + name))
			page.reads("#verdict", "eometric")
			var times []float64
			for b.Loop() {
				evaluate[any](page, `void (window.timed = new Promise(done => document.querySelector("#chart").addEventListener("click", click =>
					new MutationObserver((_, observer) => {
						observer.disconnect();
						requestAnimationFrame(() => setTimeout(() => done(performance.now() - click.timeStamp)));
					}).observe(document.querySelector("#status"), { childList: true }), { once: true, capture: true })))`)
				y, x := math.Sincos(float64(len(times) + 1))
				page.clickAt(0.5+0.4*x, 0.5+0.4*y)
				times = append(times, evaluate[float64](page, "timed"))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "worst-ms")
		})
	}
}

// BenchmarkCommand times whole commands on one thread. A report's own share is its time less that of analyze.
func BenchmarkCommand(b *testing.B) {
	b.Chdir(b.TempDir())
	commands := []string{"plot talk --out talk", "plot talk --out talk --format png"}
	for _, name := range []string{"wedge", "gaussian-mixture", "weibull-mixture", "funnel", "queue", "eight-schools"} {
		commands = append(commands, "analyze "+name, "analyze "+name+" --report r.html")
	}
	for _, command := range commands {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				if run(b.Context(), strings.Fields(command+" --threads 1"), io.Discard, os.Stderr) != exitAnswer {
					b.FailNow()
				}
			}
			if info, err := os.Stat("r.html"); err == nil && strings.Contains(command, "report") {
				b.ReportMetric(float64(info.Size())/1e6, "MB")
			}
		})
	}
}
