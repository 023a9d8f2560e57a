package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/keelson/keelson/internal/server/board"
	"github.com/keelson/keelson/internal/server/live"
	"github.com/keelson/keelson/pkg/finding"
)

const (
	maxEvidenceBytes = 16 << 10
	// maxWriteBytes has room for the largest object that the API server takes.
	maxWriteBytes = 4 << 20
	longestWait   = 25 * time.Second
	usualLimit    = 100
)

// endpoints has what openapi.yaml describes.
func (s *Server) endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/openapi.json": description,
		"GET /api/status":       s.status,

		"GET /api/overview":  s.onRepository(func(*http.Request) (any, error) { return s.Board.Overview(), nil }),
		"GET /api/findings":  s.onRepository(s.findings),
		"GET /api/objects":   s.onRepository(s.objects),
		"GET /api/plan":      s.onRepository(s.plan),
		"GET /api/revisions": s.onRepository(s.revisions),
		"GET /api/graph": s.onRepository(func(r *http.Request) (any, error) {
			return s.Board.Graph(r.Context(), r.FormValue("cluster"))
		}),
		"GET /api/object": s.onRepository(func(r *http.Request) (any, error) {
			return s.Board.Object(r.Context(), r.FormValue("cluster"), r.FormValue("id"))
		}),

		"GET /api/live/kinds":   s.onCluster(func(*http.Request) (any, error) { return s.Cluster.Kinds() }),
		"GET /api/live/objects": s.onCluster(func(r *http.Request) (any, error) { return s.Cluster.List(r.Context(), target(r)) }),
		"GET /api/live/object":  s.onCluster(func(r *http.Request) (any, error) { return s.Cluster.Object(lasting(r), target(r)) }),

		"POST /api/gitops/write-evidence": posted(s, maxEvidenceBytes, s.Cluster.Evidence),
		"POST /api/gitops/verdict":        posted(s, maxWriteBytes, s.Cluster.Review),
		"POST /api/gitops/write":          posted(s, maxWriteBytes, s.write),
	}
}

func (s *Server) onRepository(next endpoint) endpoint {
	return provided(s.Board != nil, "no repository is served: give keelson serve a folder", next)
}

func (s *Server) onCluster(next endpoint) endpoint {
	return provided(s.Cluster != nil, "no cluster is configured: set KUBECONFIG, or give keelson serve --kubeconfig", next)
}

func provided(present bool, otherwise string, next endpoint) endpoint {
	if present {
		return next
	}
	return func(*http.Request) (any, error) { return nil, refusal(http.StatusServiceUnavailable, "%s", otherwise) }
}

// posted refuses a bad body even where there is no cluster to ask.
func posted[In, Out any](s *Server, limit int64, answer func(context.Context, In) (Out, error)) endpoint {
	return func(r *http.Request) (any, error) {
		in, err := decode[In](r, limit)
		if err != nil {
			return nil, err
		}
		return s.onCluster(func(*http.Request) (any, error) { return answer(lasting(r), in) })(r)
	}
}

// lasting outlives the client: a write is not cut off halfway, and later
// verdicts share the source that this one renders. Each call to the cluster has its own time limit.
func lasting(r *http.Request) context.Context { return context.WithoutCancel(r.Context()) }

func target(r *http.Request) live.Target {
	return live.Target{Kind: r.FormValue("kind"), Group: r.FormValue("group"), Namespace: r.FormValue("namespace"), Name: r.FormValue("name")}
}

type status struct {
	Repository *board.Status  `json:"repository"`
	Cluster    *clusterStatus `json:"cluster"`
}

type clusterStatus struct {
	Context     string `json:"context"`
	Namespace   string `json:"namespace"`
	AllowWrites bool   `json:"allowWrites"`
}

// status waits for a change if the request says which version it knows.
func (s *Server) status(r *http.Request) (any, error) {
	known, err := number(r, "after", -1)
	var now status
	if s.Board != nil {
		ctx, cancel := context.WithTimeout(r.Context(), longestWait)
		defer cancel()
		now.Repository = new(s.Board.Status(ctx, known))
	}
	if s.Cluster != nil {
		now.Cluster = &clusterStatus{s.Context, s.Namespace, s.AllowWrites}
	}
	return now, err
}

func window(r *http.Request) (board.Window, error) {
	offset, offsetErr := number(r, "offset", 0)
	limit, limitErr := number(r, "limit", usualLimit)
	return board.Window{Offset: offset, Limit: limit}, cmp.Or(offsetErr, limitErr)
}

func (s *Server) findings(r *http.Request) (any, error) {
	part, err := window(r)
	severity := finding.Severity(r.FormValue("severity"))
	if !slices.Contains([]finding.Severity{"", finding.Error, finding.Warning, finding.Info}, severity) {
		err = refusal(http.StatusBadRequest, "severity must be error, warning or info")
	}
	if err != nil {
		return nil, err
	}
	return s.Board.Findings(board.FindingQuery{
		Cluster: r.FormValue("cluster"), Template: r.FormValue("template"), Search: r.FormValue("q"), Severity: severity, Window: part,
	}), nil
}

func (s *Server) objects(r *http.Request) (any, error) {
	part, err := window(r)
	if err != nil {
		return nil, err
	}
	return s.Board.Objects(r.Context(), board.ObjectQuery{
		Cluster: r.FormValue("cluster"), Template: r.FormValue("template"), Owner: r.FormValue("owner"),
		Kind: r.FormValue("kind"), Search: r.FormValue("q"), Window: part,
	})
}

func (s *Server) plan(r *http.Request) (any, error) {
	result, err := s.Board.Plan(r.Context(), cmp.Or(r.FormValue("base"), "HEAD"))
	return result, unprocessable(err)
}

func (s *Server) revisions(r *http.Request) (any, error) {
	names, err := s.Board.Revisions(r.Context())
	return append([]string{"HEAD"}, names...), unprocessable(err)
}

// unprocessable is for what Git or the repository makes impossible.
func unprocessable(err error) error {
	if err == nil {
		return nil
	}
	return refusal(http.StatusUnprocessableEntity, "%v", err)
}

func (s *Server) write(ctx context.Context, w live.Confirmation) (live.Written, error) {
	if !s.AllowWrites {
		return live.Written{}, refusal(http.StatusForbidden, "writes are off: start keelson serve with --allow-writes")
	}
	written, err := s.Cluster.Write(ctx, w)
	if err == nil {
		action := map[bool]string{true: "Deleted", false: "Changed"}[w.Delete]
		s.Log.Printf("%s %q, outcome %s", action, written.Verdict.Object, written.Verdict.Outcome)
	}
	return written, err
}
