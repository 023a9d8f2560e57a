package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson/keelson/pkg/manifest"
)

const (
	token = "test-token"
	// Every secret value of the tests has this in it, and no answer may.
	secretMark, encodedSecretMark = "hunter2", "aHVudGVyM"
)

// client calls a running server, and holds every answer against the OpenAPI description.
type client struct {
	url     string
	schemas *jsonschema.Compiler
}

func serve(t *testing.T, s *Server) *client {
	t.Helper()
	s.Token, s.Log = token, log.New(io.Discard, "", 0)
	listener, err := Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		must(t, <-ended)
	})
	described, err := description(nil)
	must(t, err)
	c := &client{url: "http://" + listener.Addr().String(), schemas: jsonschema.NewCompiler()}
	must(t, c.schemas.AddResource("urn:api", described))
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call sends a GET, or a POST if there is a body, which is text or a value to encode.
func (c *client) call(t *testing.T, want int, address string, body any, adjust ...func(*http.Request)) manifest.Object {
	t.Helper()
	method, text := http.MethodGet, ""
	if body != nil {
		method, text = http.MethodPost, asJSON(body)
	}
	request, err := http.NewRequest(method, c.url+address, strings.NewReader(text))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	for _, change := range adjust {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != want {
		t.Fatalf("%s: status %d, want %d: %s", address, response.StatusCode, want, data)
	}
	if bytes.Contains(data, []byte(secretMark)) || bytes.Contains(data, []byte(encodedSecretMark)) {
		t.Errorf("%s shows a secret: %s", address, data)
	}
	var answer any
	must(t, json.Unmarshal(data, &answer))
	name := "#/components/schemas/Error"
	if want == http.StatusOK {
		name = "#/paths/" + strings.ReplaceAll(request.URL.Path, "/", "~1") + "/" + strings.ToLower(method) + "/responses/200/content/application~1json/schema"
	}
	schema, err := c.schemas.Compile("urn:api" + name)
	must(t, err)
	must(t, schema.Validate(answer))
	if fields, ok := answer.(map[string]any); ok {
		return fields
	}
	return manifest.Object{"items": answer}
}

func (c *client) get(t *testing.T, address string) manifest.Object {
	t.Helper()
	return c.call(t, http.StatusOK, address, nil)
}

func asJSON(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	data, _ := json.Marshal(value)
	return string(data)
}

// equal compares a part of an answer with a value that is written as YAML.
func equal(t *testing.T, got any, want string) {
	t.Helper()
	docs, err := manifest.Parse("", []byte("value: "+want))
	must(t, err)
	wanted, err := docs[0].Object(manifest.Project)
	must(t, err)
	if asJSON(got) != asJSON(wanted["value"]) {
		t.Errorf("got  %s\nwant %s", asJSON(got), asJSON(wanted["value"]))
	}
}

func contains(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(asJSON(got), part) {
			t.Errorf("%q is not in %s", part, asJSON(got))
		}
	}
}

func TestDescriptionHasEveryEndpoint(t *testing.T) {
	s := &Server{}
	paths := serve(t, s).get(t, "/api/openapi.json").Map("paths")
	var described []string
	for path := range paths {
		for method := range paths.Map(path) {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(described)
	if served := slices.Sorted(maps.Keys(s.endpoints())); !slices.Equal(described, served) {
		t.Errorf("described %q\nserved    %q", described, served)
	}
}

func TestStrangersAreRefused(t *testing.T) {
	s := &Server{}
	c := serve(t, s)
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	for pattern := range s.endpoints() {
		var body any
		method, path, _ := strings.Cut(pattern, " ")
		if method == http.MethodPost {
			body = "{}"
		}
		for _, credential := range []string{"", "Bearer", "Bearer wrong", "Basic " + token, token} {
			c.call(t, 401, path+"?token="+token, body, header("Authorization", credential))
		}
		for _, origin := range []string{"http://site.example", "null", "http://127.0.0.1:1"} {
			c.call(t, 403, path, body, header("Origin", origin))
		}
		c.call(t, 403, path, body, host("site.example"))
	}
	c.call(t, 403, "/", nil, host("127.0.0.1.site.example"))
	c.call(t, 200, "/api/status", nil, header("Origin", c.url))
	c.call(t, 200, "/api/status", nil, host("localhost:9000"), header("Origin", "http://localhost:9000"))
	c.call(t, 200, "/api/status", nil, host("[::1]:9000"))
}

func TestPageHasAStrictPolicy(t *testing.T) {
	c := serve(t, &Server{})
	for path, kind := range map[string]string{"/": "text/html", "/plan": "text/html", "/page/main.js": "javascript"} {
		response, err := http.Get(c.url + path)
		must(t, err)
		response.Body.Close()
		contains(t, response.Header.Get("Content-Type"), kind)
		contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for")
	}
}

func TestBadBodiesAreRefused(t *testing.T) {
	c := serve(t, &Server{})
	for path, limit := range map[string]int{"write-evidence": 16 << 10, "verdict": 4 << 20, "write": 4 << 20} {
		path = "/api/gitops/" + path
		for _, body := range []string{"", "{", "[]", `{"kind":1}`, `{"colour":"red"}`, "{}{}", "{} x", strings.Repeat("[", 15000)} {
			c.call(t, 400, path, body)
		}
		c.call(t, 503, path, "{}"+strings.Repeat(" ", limit-2))
		c.call(t, 413, path, "{}"+strings.Repeat(" ", limit-1))
	}
	c.call(t, 503, "/api/overview", nil)
	c.call(t, 400, "/api/status?after=soon", nil)
}

func TestOnlyLoopbackCounts(t *testing.T) {
	for host, want := range map[string]bool{"127.0.0.1": true, "::1": true, "localhost": true, "": false, "0.0.0.0": false, "::": false, "localhost.example": false} {
		if isLoopback(host) != want {
			t.Errorf("isLoopback(%q) is not %v", host, want)
		}
	}
}
