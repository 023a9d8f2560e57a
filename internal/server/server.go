// Package server is the web page and the HTTP API of keelson serve. Package board
// has its views of a repository, and package live those of a cluster.
package server

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/keelson/keelson/internal/server/board"
	"github.com/keelson/keelson/internal/server/live"
	"github.com/keelson/keelson/pkg/manifest"
)

// Server shows a repository, a cluster or both.
type Server struct {
	// Token is what every request to the API must bear.
	Token string
	// Board and Cluster may be nil.
	Board   *board.Board
	Cluster *live.Cluster
	// Context and Namespace are the kubeconfig's.
	Context, Namespace string
	AllowWrites        bool
	// Log gets a line for each write that is made.
	Log *log.Logger
}

var (
	//go:embed page/*.html page/*.css page/*.svg page/*.js
	page embed.FS
	//go:embed openapi.yaml
	openAPI []byte
)

// Listen listens on a loopback address, and refuses any other.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	if host, _, err := net.SplitHostPort(address); err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("cannot listen on %q: give a loopback address and a port, such as 127.0.0.1:7380", address)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

// Serve answers requests, and keeps the repository checked, until ctx ends. Writes under way are finished.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if s.Board != nil {
		go s.Board.Run(ctx)
	}
	server := &http.Server{
		Handler: s.handler(), ErrorLog: s.Log, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) handler() http.Handler {
	api := http.NewServeMux()
	for pattern, endpoint := range s.endpoints() {
		api.Handle(pattern, endpoint)
	}
	// The page holds no data. It reads the token from its link's fragment, which no request carries.
	files, _ := fs.Sub(page, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("/api/", s.needToken(api))
	mux.Handle("/page/", http.StripPrefix("/page", http.FileServerFS(files)))
	for _, view := range []string{"{$}", "graph", "findings", "objects", "plan", "live"} {
		mux.HandleFunc("GET /"+view, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "index.html") })
	}
	return onlyOwnOrigin(mux)
}

func description(*http.Request) (any, error) {
	docs, err := manifest.Parse("openapi.yaml", openAPI)
	if err != nil {
		return nil, err
	}
	return docs[0].Value(manifest.Project)
}
