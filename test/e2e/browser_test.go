//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "folder to save pictures of the page in")

// tab is headless Chromium with the page of a running keelson serve.
type tab struct {
	t   *testing.T
	ctx context.Context
	// origin is the server's address, and link what it printed.
	origin, link string
}

// openPage starts the binary and the browser. It opens nothing yet.
func openPage(t *testing.T, kubeconfig string, args ...string) *tab {
	t.Helper()
	server := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	server.Dir, server.Stderr = t.TempDir(), t.Output()
	server.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KEELSON_CACHE="+t.TempDir(), "KEELSON_TOKEN=")
	b := &tab{t: t}
	out, err := server.StdoutPipe()
	b.must(err)
	b.must(server.Start())
	t.Cleanup(func() {
		b.must(server.Process.Signal(os.Interrupt))
		b.must(server.Wait())
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	b.must(err)
	b.link = strings.TrimSpace(line)
	b.origin, _, _ = strings.Cut(b.link, "/#")

	chromium, err := exec.LookPath("chromium")
	b.must(err)
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(stop)
	b.ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b.do(chromedp.EmulateViewport(1280, 760))
	return b
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	b.must(err)
	return text
}

// until waits for an expression to give text that has all the parts.
func (b *tab) until(expression string, parts ...string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := b.eval(expression)
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got, part) }) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s gives %q, want %q in it; the page says:\n%s", expression, got, parts, b.eval("document.body.innerText"))
		}
	}
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b *tab) sees(selector string, parts ...string) {
	b.t.Helper()
	b.until(element(selector)+"?.textContent", parts...)
}

// click uses the mouse, once the page has settled and the element is there.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.until(`!document.querySelector(".body[aria-busy=true], .busy") && !!`+element(selector), "true")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// search types into the field that a slash leads to. The driver sends the slash as text too, which a keyboard does not.
func (b *tab) search(text string) {
	b.t.Helper()
	b.press("/")
	b.eval("document.activeElement.select()")
	b.press(text)
}

// retype selects some text of a field, and types over it.
func (b *tab) retype(selector, old, text string) {
	b.t.Helper()
	b.until(element(selector)+"?.value", old)
	b.eval(fmt.Sprintf(`(e => { const at = e.value.indexOf(%q); e.focus(); e.type === "number" ? e.select() : e.setSelectionRange(at, at + %d) })(%s)`,
		old, len(old), element(selector)))
	b.press(text)
}

// shoot saves the page in both themes, if that was asked for.
func (b *tab) shoot(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		b.eval(fmt.Sprintf("document.documentElement.dataset.theme = %q", theme))
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.must(err)
		b.must(os.WriteFile(filepath.Join(*screenshots, name+"-"+theme+".png"), picture, 0o666))
	}
}
