// Package webhook is a validating admission webhook that returns the verdict
// of package guard as warnings. It allows every write, and writes nothing itself.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/keelson/keelson/pkg/evidence"
)

// Options are the settings of one replica.
type Options struct {
	// Listen is the address for reviews, over TLS. StatusListen has health and metrics, in plain HTTP.
	Listen, StatusListen string
	CertFile, KeyFile    string
	// ClientCAFile, if set, has the authorities of the only clients that may send reviews.
	ClientCAFile string
	// IgnoreUsers are patterns for further users whose writes are not judged.
	IgnoreUsers []string
	// ReadHelmSecrets lets it read Helm's release records.
	ReadHelmSecrets bool
	// DrainDelay is how long it goes on serving, not ready, after it is told to stop.
	DrainDelay time.Duration
}

// requestTimeout bounds a slow client, and so the wait for the last requests at the end.
const requestTimeout = 10 * time.Second

// Server is one replica.
type Server struct {
	opts            Options
	log             *slog.Logger
	reader          *reader
	certificate     *certificate
	metrics         *metrics
	tls             *tls.Config
	reviews, status net.Listener
}

// Listen checks the options and opens both ports. It sends no request to the cluster.
func Listen(ctx context.Context, config *rest.Config, opts Options, log *slog.Logger) (_ *Server, err error) {
	for _, pattern := range opts.IgnoreUsers {
		if !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf("%q is no valid pattern for a user", pattern)
		}
	}
	s := &Server{opts: opts, log: log, certificate: &certificate{certFile: opts.CertFile, keyFile: opts.KeyFile}}
	if _, err := s.certificate.load(); err != nil {
		return nil, err
	}
	s.tls = &tls.Config{GetCertificate: s.certificate.get, MinVersion: tls.VersionTLS12}
	if opts.ClientCAFile != "" {
		s.tls.ClientAuth = tls.RequireAndVerifyClientCert
		if s.tls.ClientCAs, err = cert.NewPool(opts.ClientCAFile); err != nil {
			return nil, err
		}
	}
	if s.reader, err = newReader(config, opts.ReadHelmSecrets); err != nil {
		return nil, err
	}
	s.metrics = newMetrics(s.reader, s.certificate)
	var listener net.ListenConfig
	if s.reviews, err = listener.Listen(ctx, "tcp", opts.Listen); err != nil {
		return nil, err
	}
	if s.status, err = listener.Listen(ctx, "tcp", opts.StatusListen); err != nil {
		return nil, errors.Join(err, s.reviews.Close())
	}
	return s, nil
}

// Addresses returns where it listens for reviews, and for health and metrics.
func (s *Server) Addresses() (reviews, status string) {
	return s.reviews.Addr().String(), s.status.Addr().String()
}

// Serve answers until ctx ends. It then drains: it reports that it is not
// ready, answers for the drain delay, and finishes the reviews in progress.
func (s *Server) Serve(ctx context.Context) error {
	var followers sync.WaitGroup
	defer followers.Wait()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	followers.Go(func() { s.reader.follow(serving, s.log) })
	followers.Go(func() { s.certificate.follow(serving, s.log) })

	reviews, status := s.newHTTP(s.reviewRoutes()), s.newHTTP(s.statusRoutes(ctx))
	defer reviews.Close()
	defer status.Close()
	reviews.TLSConfig = s.tls
	broken := make(chan error, 2)
	go func() { broken <- reviews.ServeTLS(s.reviews, "", "") }()
	go func() { broken <- status.Serve(s.status) }()
	reviewAddress, statusAddress := s.Addresses()
	s.log.Info("listening", "reviews", reviewAddress, "status", statusAddress)
	select {
	case err := <-broken:
		return err
	case <-ctx.Done():
	}

	s.log.Info("draining", "delay", s.opts.DrainDelay.String())
	// The API server keeps its connections, and would not move to another replica by itself.
	reviews.SetKeepAlivesEnabled(false)
	time.Sleep(s.opts.DrainDelay)
	last, cancel := context.WithTimeout(serving, requestTimeout)
	defer cancel()
	defer s.log.Info("stopped")
	return reviews.Shutdown(last)
}

func (s *Server) newHTTP(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		// The idle time is above the 90 seconds of the API server's client, so that it is the one to close.
		ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: 2 * time.Minute,
	}
}

func (s *Server) reviewRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /review", &reviewer{
		gatherer: &evidence.Gatherer{Reader: s.reader, Search: true}, cluster: s.reader.cluster,
		ignoredUsers: s.opts.IgnoreUsers, turns: make(chan struct{}, maxJudging), metrics: s.metrics, log: s.log,
	})
	return mux
}

func (s *Server) statusRoutes(running context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.unready(running); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// unready says why another replica should get the reviews. A kind that RBAC
// withholds is no reason: all replicas lack it, and their warnings say so.
func (s *Server) unready(running context.Context) error {
	if running.Err() != nil {
		return errors.New("draining")
	}
	for kind, store := range s.reader.stores {
		if _, err := store.state(); err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("%s: %w", kind.Kind, err)
		}
	}
	return nil
}
