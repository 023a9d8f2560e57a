package catalog_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/schema/catalog"
)

func serve() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/example.com/gadget_v1.json":
			fmt.Fprint(w, `{"$ref": "../shared.json"}`)
		case "/shared.json":
			fmt.Fprint(w, `{"required": ["spec"]}`)
		case "/example.com/page_v1.json":
			fmt.Fprint(w, "<html>")
		case "/example.com/busy_v1.json":
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			http.NotFound(w, r)
		}
	}))
}

func ExampleCatalog_Find() {
	server := serve()
	defer server.Close()

	c, _ := catalog.New(server.URL+"/{{.Group}}/{{.Kind}}_{{.Version}}.json", catalog.Options{})
	schema, err := c.Find(context.Background(), "example.com/v1", "Gadget")
	fmt.Println(schema.Ref.Required, err)
	// Output: [spec] <nil>
}

func TestOnlyNotFoundMeansNoSchemaAndTheCacheServesOffline(t *testing.T) {
	server, options := serve(), catalog.Options{CacheDir: t.TempDir()}
	find := func(kind string) string {
		c, err := catalog.New(strings.Replace(server.URL, "//", "//user:hunter2@", 1), options)
		if err != nil {
			t.Fatal(err)
		}
		schema, err := c.Find(t.Context(), "example.com/v1", kind)
		return fmt.Sprint(schema != nil, " ", err)
	}
	check := func(wants map[string]string) {
		for kind, want := range wants {
			if got := find(kind); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
				t.Errorf("%s: got %q, want %q", kind, got, want)
			}
		}
	}
	check(map[string]string{"Gadget": "true <nil>", "Other": "false <nil>", "../example.com/gadget": "false <nil>", "Page": "is not JSON", "Busy": "429"})
	server.Close()
	check(map[string]string{"Other": "connect"})
	cached, _ := catalog.New(strings.Replace(server.URL, "//", "//user:hunter2@", 1)+"/{{.Group}}/{{.Kind}}_{{.Version}}.json", options)
	if schema, err := cached.Find(t.Context(), "example.com/v1", "Gadget"); schema == nil {
		t.Errorf("not taken from the cache: %v", err)
	}
}
