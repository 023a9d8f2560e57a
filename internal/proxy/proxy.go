// Package proxy runs kubectl so that each of its writes is judged before it is
// made. It knows no kubectl verb: it stands between kubectl and the API server,
// and dry-runs every mutating request to see what that would do.
//
// The child gets a kubeconfig with no credentials, a server name that does not
// resolve, and this proxy as its proxy-url. So even if a flag names another
// server, the request comes here, and is refused.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
)

// Decision is what to do about a verdict.
type Decision int

// The decisions.
const (
	Refuse Decision = iota
	Allow
	// Confirmed is Allow by a person, who may have taken long enough for the verdict to change.
	Confirmed
)

// Options say where a proxy leads, and who decides.
type Options struct {
	Config *rest.Config
	// Namespace is the child's default.
	Namespace string
	Gatherer  *evidence.Gatherer
	// Review is called for each write, one at a time.
	Review func(guard.Change, guard.Evidence, guard.Verdict) Decision
	// DryRun lets no write through. The child gets the server's answer to the dry run instead.
	DryRun bool
}

// Outcome is what happened while the child ran.
type Outcome struct {
	ExitCode int
	// Refused counts the writes that Review refused, and Withheld the deletes that a dry run answered with an error.
	Refused, Withheld int
	// Errors explain what the server refused, if the child failed.
	Errors []advice.Advice
	// Unreached is set if a request did not get to the server.
	Unreached bool
	// Read lists the objects that the child asked for by name.
	Read []evidence.Resource
}

type proxy struct {
	Options
	cluster *evidence.Cluster
	// host stands for the cluster. It is stable, so that kubectl's discovery cache works.
	host, password    string
	upstream          *url.URL
	transport, legacy http.RoundTripper
	tunnels           *tunnels

	reviewing sync.Mutex
	mu        sync.Mutex
	outcome   Outcome
	// lastRead explains the last read that failed. Most are routine, such as apply's look for a new object.
	lastRead *advice.Advice
}

// Run runs a command whose requests to the cluster go through a proxy on loopback, which admits only that command.
func Run(ctx context.Context, child *exec.Cmd, opts Options) (Outcome, error) {
	p, err := newProxy(opts)
	if err != nil {
		return Outcome{}, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return Outcome{}, err
	}
	p.tunnels = newTunnels(listener.Addr())
	defer serve(listener, p.admit).Close()
	defer serve(p.tunnels, p.handle).Close()

	dir, err := os.MkdirTemp("", "keelson-guard-")
	if err != nil {
		return Outcome{}, err
	}
	defer os.RemoveAll(dir)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(p.kubeconfig(listener.Addr()), kubeconfig); err != nil {
		return Outcome{}, err
	}
	child.Env = append(child.Environ(), "KUBECONFIG="+kubeconfig)
	err = child.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return Outcome{}, err
	}
	return p.finish(child.ProcessState.ExitCode()), ctx.Err()
}

func newProxy(opts Options) (p *proxy, err error) {
	sum := sha256.Sum256([]byte(opts.Config.Host))
	p = &proxy{Options: opts, host: fmt.Sprintf("%x.keelson.invalid", sum[:6]), password: rand.Text()}
	if p.upstream, _, err = rest.DefaultServerUrlFor(opts.Config); err != nil {
		return nil, err
	}
	if p.cluster, err = evidence.NewCluster(opts.Config); err != nil {
		return nil, err
	}
	if p.transport, err = rest.TransportFor(opts.Config); err != nil {
		return nil, err
	}
	// Streams such as exec's switch protocols, which HTTP/2 cannot.
	legacy := rest.CopyConfig(opts.Config)
	legacy.NextProtos = []string{"http/1.1"}
	p.legacy, err = rest.TransportFor(legacy)
	return p, err
}

func serve(listener net.Listener, handler http.HandlerFunc) *http.Server {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	return server
}

func (p *proxy) kubeconfig(at net.Addr) api.Config {
	const name = "keelson-guard"
	via := url.URL{Scheme: "http", User: url.UserPassword(name, p.password), Host: at.String()}
	return api.Config{
		CurrentContext: name,
		Clusters:       map[string]*api.Cluster{name: {Server: "http://" + p.host, ProxyURL: via.String()}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: "none"}}, // or kubectl may ask for a password
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: p.Namespace}},
	}
}

// admit lets in only the holder of the kubeconfig, and only to the cluster.
func (p *proxy) admit(w http.ResponseWriter, r *http.Request) {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte("keelson-guard:"+p.password))
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) != 1:
		refuse(w, http.StatusProxyAuthRequired, "this proxy serves only the command that keelson guard runs")
	case strings.TrimSuffix(r.Host, ":80") != p.host:
		refuse(w, http.StatusForbidden, "keelson guard cannot judge writes to another server; name it with --server=URL")
	case r.Method == http.MethodConnect:
		p.tunnels.open(w)
	default:
		p.handle(w, r)
	}
}

// forward sends a request on as it is.
func (p *proxy) forward(w http.ResponseWriter, r *request) {
	transport := p.transport
	if httpstream.IsUpgradeRequest(r.Request) {
		transport = p.legacy
	}
	(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(out *httputil.ProxyRequest) { out.SetURL(p.upstream) },
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode < http.StatusBadRequest {
				return nil
			}
			answer, err := readAnswer(response)
			response.Body = answer.reader()
			p.note(r, answer.err())
			return err
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, r, err) },
	}).ServeHTTP(w, r.Request)
}

// note remembers why a request failed.
func (p *proxy) note(r *request, err error) {
	why := advice.Explain(err, advice.Options{})
	if r.Resource == "secrets" {
		// The server may quote what was sent, and kubectl has printed it already.
		why.Raw = "not repeated for a Secret"
		if why.Kind == advice.Other {
			why.Summary = "The server refused the request."
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch known := p.outcome.Errors; {
	case !r.mutates() && (r.IsResourceRequest || why.Kind == advice.Unauthorized || p.outcome.Unreached):
		p.lastRead = &why
	case r.mutates() && (len(known) == 0 || known[len(known)-1].Raw != why.Raw):
		p.outcome.Errors = append(p.outcome.Errors, why)
	}
}

func (p *proxy) noteRead(r *request) {
	if r.IsResourceRequest && r.Verb == "get" && r.Subresource == "" {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.outcome.Read = append(p.outcome.Read, r.resource())
	}
}

func (p *proxy) count(counter *int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*counter++
}

func (p *proxy) finish(exitCode int) Outcome {
	p.mu.Lock()
	defer p.mu.Unlock()
	outcome := p.outcome
	outcome.ExitCode = exitCode
	if exitCode == 0 {
		outcome.Errors, outcome.Unreached = nil, false
	} else if len(outcome.Errors)+outcome.Refused+outcome.Withheld == 0 && p.lastRead != nil {
		outcome.Errors = []advice.Advice{*p.lastRead}
	}
	return outcome
}
