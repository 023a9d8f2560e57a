package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	endpoints "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/keelson/keelson/pkg/evidence"
)

// maxBodyBytes is well above the 3 MiB that an API server takes, so that its own answer is the one seen.
const maxBodyBytes = 16 << 20

// request is a request of the child, as the API server would read it.
type request struct {
	*http.Request
	*endpoints.RequestInfo
	body []byte
}

func parse(r *http.Request) *request {
	factory := endpoints.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := factory.NewRequestInfo(r)
	if err != nil || path.Clean(r.URL.Path) != strings.TrimSuffix(r.URL.Path, "/") {
		info = &endpoints.RequestInfo{}
	}
	if info.Resource == "namespaces" {
		info.Namespace = ""
	}
	return &request{Request: r, RequestInfo: info}
}

func (r *request) mutates() bool {
	return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.Method)
}

// streams reports whether the request talks to a container, Service or node. These heed no dry run.
func (r *request) streams() bool {
	return httpstream.IsUpgradeRequest(r.Request) && !r.mutates() ||
		r.APIGroup == "" && slices.Contains([]string{"exec", "attach", "portforward", "proxy"}, r.Subresource)
}

// asks reports whether the request is a question, although it is a POST: it stores nothing.
func (r *request) asks() bool {
	return r.APIGroup == "authorization.k8s.io" || r.APIGroup == "authentication.k8s.io" ||
		r.APIGroup == "" && r.Resource == "serviceaccounts" && r.Subresource == "token"
}

func (r *request) deletes() bool {
	return r.Method == http.MethodDelete || r.APIGroup == "" && r.Subresource == "eviction"
}

// isDryRun reports whether the child itself asks for a dry run. For a delete
// that has a body, the server reads the options there and ignores the query.
func (r *request) isDryRun() bool {
	options := metav1.DeleteOptions{DryRun: r.URL.Query()["dryRun"]}
	if r.Method == http.MethodDelete && len(r.body) > 0 {
		var fields map[string]json.RawMessage // unlike a struct, a map keeps the case of keys, as the server does
		options.DryRun = nil
		if json.Unmarshal(r.body, &fields) != nil || json.Unmarshal(fields["dryRun"], &options.DryRun) != nil {
			return false
		}
	}
	return r.IsResourceRequest && slices.Equal(options.DryRun, []string{metav1.DryRunAll})
}

// orphans reports whether a delete leaves the object's dependents behind.
func (r *request) orphans() bool {
	policy := r.URL.Query().Get("propagationPolicy")
	if len(r.body) > 0 {
		var options map[string]any
		_ = json.Unmarshal(r.body, &options) // options that cannot be read spare nothing
		policy, _ = options["propagationPolicy"].(string)
	}
	return policy == string(metav1.DeletePropagationOrphan)
}

// manager gives the field manager that the server will record.
func (r *request) manager() string {
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	return cmp.Or(r.URL.Query().Get("fieldManager"), program)
}

func (r *request) resource() evidence.Resource {
	return evidence.Resource{APIVersion: path.Join(r.APIGroup, r.APIVersion), Plural: r.Resource, Namespace: r.Namespace, Name: r.Name}
}

// dryRun sends the request so that the server checks it and stores nothing.
func (p *proxy) dryRun(r *request) (*answer, error) {
	target, query, body := p.upstream.JoinPath(r.URL.EscapedPath()), r.URL.Query(), r.body
	query.Set("dryRun", metav1.DryRunAll)
	target.RawQuery = query.Encode()
	if r.Method == http.MethodDelete {
		body = nil // its options would override the query
	}
	out, err := http.NewRequestWithContext(r.Context(), r.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header = r.Header.Clone()
	out.Header.Del("Proxy-Authorization")
	out.Header.Del("Accept-Encoding")
	out.Header.Set("Accept", "application/json")
	response, err := p.transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	return readAnswer(response)
}

func (r *request) readBody(w http.ResponseWriter) (err error) {
	r.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	r.Body = io.NopCloser(bytes.NewReader(r.body))
	return err
}
