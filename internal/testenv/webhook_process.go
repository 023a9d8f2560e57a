package testenv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Webhook is a process of keelson webhook.
type Webhook struct {
	// Reviews and Status are its addresses.
	Reviews, Status string

	cmd     *exec.Cmd
	logFile string
}

// StartWebhook runs a keelson binary under the shipped RBAC until the test ends, and waits until it is ready.
func (c *Cluster) StartWebhook(t testing.TB, binary, shipped string, flags ...string) *Webhook {
	t.Helper()
	dir := t.TempDir()
	cert, key := c.WriteServingPair(t, dir, "webhook")
	w := &Webhook{logFile: filepath.Join(dir, "log")}
	log, err := os.Create(w.logFile)
	must(t, err)
	defer log.Close()
	w.cmd = c.WebhookUser(t, shipped).Command(t, binary, append([]string{
		"webhook", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0", "--tls-cert-file", cert, "--tls-key-file", key, "--drain-delay=100ms",
	}, flags...)...)
	w.cmd.Stderr = log
	must(t, w.cmd.Start())
	t.Cleanup(func() { _ = w.cmd.Wait() }) // the test's context has ended it
	Eventually(t, func() error {
		for line := range strings.Lines(w.Log(t)) {
			if strings.Contains(line, `"listening"`) {
				return cmp.Or(json.Unmarshal([]byte(line), w), answers(http.DefaultClient, "http://"+w.Status+"/readyz")())
			}
		}
		return fmt.Errorf("the webhook does not listen: %s", w.Log(t))
	})
	return w
}

// Log returns all that it has printed.
func (w *Webhook) Log(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(w.logFile)
	must(t, err)
	return string(text)
}

// Metric returns the value of a series.
func (w *Webhook) Metric(t testing.TB, series string) float64 {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+w.Status+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	_, rest, _ := strings.Cut(string(text), "\n"+series+" ")
	rest, _, _ = strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(rest, 64)
	must(t, err)
	return value
}

// Stop sends SIGTERM, and fails the test unless the process then exits with 0.
func (w *Webhook) Stop(t testing.TB) *os.ProcessState {
	t.Helper()
	must(t, w.cmd.Process.Signal(syscall.SIGTERM))
	must(t, w.cmd.Wait())
	return w.cmd.ProcessState
}
