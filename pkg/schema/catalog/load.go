package catalog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Limits on one download.
const (
	timeout  = 30 * time.Second
	maxBytes = 64 << 20
)

// references loads what a schema refers to. A folder's schemas can refer only to files, and a server's only to URLs.
type references struct {
	catalog *Catalog
	ctx     context.Context // of the one compilation that this serves
}

func (r references) Load(url string) (any, error) {
	if r.catalog.remote {
		return r.catalog.load(r.ctx, url)
	}
	return jsonschema.FileLoader{}.Load(url)
}

// load reads one JSON document. If there is none at the address, the error is [fs.ErrNotExist].
func (c *Catalog) load(ctx context.Context, address string) (any, error) {
	if !c.remote {
		data, err := os.ReadFile(address)
		if err != nil {
			return nil, err
		}
		return decode(address, data)
	}
	cached := filepath.Join(c.options.CacheDir, fmt.Sprintf("%x", sha256.Sum256([]byte(address))))
	if document, ok := c.readCache(cached); ok {
		return document, nil
	}
	data, err := c.download(ctx, address)
	if err != nil {
		return nil, err
	}
	document, err := decode(address, data)
	if err == nil && c.options.CacheDir != "" {
		// A cache that cannot be written costs only time, and one that is cut short is no JSON and is passed over.
		_ = os.MkdirAll(c.options.CacheDir, 0o700)
		_ = os.WriteFile(cached, data, 0o600)
	}
	return document, err
}

func decode(address string, data []byte) (any, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", redact(address), err)
	}
	return document, nil
}

func (c *Catalog) readCache(file string) (any, bool) {
	info, err := os.Stat(file)
	if c.options.CacheDir == "" || err != nil || c.options.MaxAge > 0 && time.Since(info.ModTime()) > c.options.MaxAge {
		return nil, false
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, false
	}
	document, err := decode(file, data)
	return document, err == nil
}

func (c *Catalog) newClient() *http.Client {
	return &http.Client{Timeout: timeout, Transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: c.options.InsecureSkipTLSVerify},
	}}
}

func (c *Catalog) download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, errors.New(redact(err.Error()))
	}
	response, err := c.client().Do(request)
	if err != nil {
		return nil, errors.New(redact(err.Error()))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", redact(url), fs.ErrNotExist)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", redact(url), response.Status)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", redact(url), err)
	}
	return data, nil
}

var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/@\s]*@`) })

// redact takes the user and password out of the URLs in a text.
func redact(text string) string { return userInfo().ReplaceAllString(text, "://") }
