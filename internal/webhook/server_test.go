package webhook_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/internal/webhook"
)

func review(fields string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"7","operation":"UPDATE",` + fields + `}}`
}

// post sends a body on a new connection. It returns the status, and the warnings of an answer, which must allow the write.
func post(t *testing.T, transport *http.Transport, address string, body io.Reader) (status int, warnings []string) {
	t.Helper()
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Post("https://"+address+"/review", "application/json", body)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode, nil
	}
	var answer admissionv1.AdmissionReview
	must(t, json.NewDecoder(response.Body).Decode(&answer))
	if !answer.Response.Allowed || answer.Response.UID != "7" {
		t.Errorf("the answer does not allow the write: %+v", answer.Response)
	}
	return response.StatusCode, answer.Response.Warnings
}

func TestOddRequests(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	for body, want := range map[string]int{
		"":    http.StatusBadRequest,
		"{":   http.StatusBadRequest,
		"[1]": http.StatusBadRequest,
		`{"apiVersion":"admission.k8s.io/v1","request":null}`:                                    http.StatusBadRequest,
		review(`"object":{"a":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + `}`): http.StatusBadRequest,
		review(`"name":"` + strings.Repeat("x", 8<<20) + `"`):                                    http.StatusRequestEntityTooLarge,
		review(`"object":null`): http.StatusOK,
		review(`"object":{"metadata":7},"oldObject":{"kind":[],"spec":{}}`): http.StatusOK,
		review(`"subResource":"scale","object":{}`):                         http.StatusOK,
	} {
		if got, _ := post(t, r.Transport(), r.reviewAddress, strings.NewReader(body)); got != want {
			t.Errorf("%.80s: status %d, want %d", body, got, want)
		}
	}
	r.awaitStatus("/metrics", `keelson_webhook_reviews_total{outcome="invalid"} 6`, `keelson_webhook_reviews_total{outcome="failed"} 0`)

	// The API server drops a warning with a control character, and cuts all if they are long.
	name := `a\u001b[2J\n` + strings.Repeat("é", 5000)
	_, warnings := post(t, r.Transport(), r.reviewAddress, strings.NewReader(review(`"oldObject":{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"`+name+`"}}`)))
	if all := strings.Join(warnings, ""); all == "" || len([]rune(all)) > 2500 || strings.ContainsAny(all, "\x1b\n") {
		t.Errorf("got %q", warnings)
	}
}

func TestReloadsItsCertificate(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	serves := func(name string) error {
		conn, err := tls.Dial("tcp", r.reviewAddress, r.Transport().TLSClientConfig)
		must(t, err)
		defer conn.Close()
		return lacks(conn.ConnectionState().PeerCertificates[0].Subject.CommonName, name)
	}
	must(t, os.WriteFile(filepath.Join(r.dir, "tls.crt"), []byte("half written"), 0o600))
	testenv.Eventually(t, func() error { return lacks(r.log(), "keeping the old certificate") })
	must(t, serves("first"))
	r.WriteServingPair(t, r.dir, "second")
	testenv.Eventually(t, func() error { return serves("second") })
}

func TestDrains(t *testing.T) {
	t.Parallel()
	r := start(t, webhook.Options{}, nil)
	r.fluxApplies()
	r.awaitWarning(scale, "will undo")

	// The server asks for the body once the review is in progress.
	conn, err := tls.Dial("tcp", r.reviewAddress, r.Transport().TLSClientConfig)
	must(t, err)
	defer conn.Close()
	body := review(`"object":null`)
	fmt.Fprintf(conn, "POST /review HTTP/1.1\r\nHost: webhook\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body))
	_, err = conn.Read(make([]byte, 100))
	must(t, err)
	r.drain()
	r.awaitStatus("/readyz", "draining")
	if code, _ := r.status("/healthz"); code != http.StatusOK {
		t.Errorf("/healthz is %d while draining", code)
	}
	fmt.Fprint(conn, body)
	answer, err := io.ReadAll(conn)
	must(t, err)
	must(t, lacks(string(answer), `"allowed":true`))
	must(t, r.wait())

	out := r.kubectl(strings.Fields(scale)...)
	r.wantQuiet(out)
	must(t, lacks(out, "scaled"))
}

// listen runs a replica against an API server that never answers.
func listen(t *testing.T, opts webhook.Options) *replica {
	t.Helper()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) { <-in.Context().Done() }))
	r := &replica{Cluster: testenv.Shared(t), t: t}
	opts.Listen, opts.StatusListen = "127.0.0.1:0", "127.0.0.1:0"
	opts.CertFile, opts.KeyFile = r.WriteServingPair(t, t.TempDir(), "webhook")
	server, err := webhook.Listen(t.Context(), &rest.Config{Host: silent.URL, Timeout: time.Minute}, opts, slog.New(slog.DiscardHandler))
	must(t, err)
	r.reviewAddress, r.statusAddress = server.Addresses()
	done := make(chan error)
	go func() { done <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		must(t, <-done)
		silent.Close()
	})
	return r
}

func TestAPIServerThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	r := listen(t, webhook.Options{})
	if code, body := r.status("/readyz"); code != http.StatusServiceUnavailable || !strings.Contains(body, "still starting") {
		t.Errorf("/readyz: %d %s", code, body)
	}
	_, warnings := post(t, r.Transport(), r.reviewAddress, strings.NewReader(review(
		`"subResource":"scale","resource":{"group":"apps","version":"v1","resource":"deployments"},"name":"web","object":{},"oldObject":{}`)))
	must(t, lacks(strings.Join(warnings, " "), "could not", "whether this change will last"))
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	admin := testenv.Shared(t).Config
	authority := filepath.Join(t.TempDir(), "ca.crt")
	must(t, os.WriteFile(authority, admin.CAData, 0o600))
	r := listen(t, webhook.Options{ClientCAFile: authority})
	transport := r.Transport()
	if response, err := (&http.Client{Transport: transport}).Get("https://" + r.reviewAddress); err == nil {
		response.Body.Close()
		t.Error("a client without a certificate got an answer")
	}
	pair, err := tls.X509KeyPair(admin.CertData, admin.KeyData)
	must(t, err)
	transport.TLSClientConfig.Certificates = []tls.Certificate{pair}
	if status, _ := post(t, transport, r.reviewAddress, strings.NewReader(review(`"object":null`))); status != http.StatusOK {
		t.Errorf("status %d", status)
	}
}
