package fetch_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/keelson/keelson/pkg/fetch"
)

func ExampleCache() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "kind: Namespace") }))
	defer server.Close()
	dir, err := os.MkdirTemp("", "cache")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	cache := &fetch.Cache{Dir: dir}
	request, _ := fetch.Base(server.URL + "/install.yaml")
	_, err = cache.Get(request)
	fmt.Println("at first it", err)

	if _, err := cache.Fill(context.Background(), func(_ fetch.Download, done, total int) { fmt.Println(done, "of", total) }); err != nil {
		log.Panic(err)
	}
	artifact, err := cache.Get(request)
	if err != nil {
		log.Panic(err)
	}
	content, err := artifact.Tree.Read(artifact.Path)
	fmt.Println(string(content.Data), err)
	// Output:
	// at first it is not in the cache
	// 1 of 1
	// kind: Namespace <nil>
}
