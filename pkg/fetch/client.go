package fetch

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/keelson/keelson/internal/memo"
)

const (
	attempts = 3
	// firstPause doubles after each attempt. A server's Retry-After replaces it, up to longestPause.
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	// silence is how long a server may take to begin its answer.
	silence = 30 * time.Second
)

// client holds what the downloads of one Fill share.
type client struct {
	timeout      time.Duration
	transport    *http.Transport
	repositories func() ([]repository, error)
	indexes      memo.Map[string, indexResult]
}

func newClient(timeout time.Duration) *client {
	return &client{
		timeout: cmp.Or(timeout, DefaultTimeout),
		transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: silence}).DialContext,
			TLSHandshakeTimeout:   silence,
			ResponseHeaderTimeout: silence,
			MaxIdleConnsPerHost:   parallelDownloads,
			ForceAttemptHTTP2:     true,
			// Some servers label a .tgz as gzip-encoded, which must stay packed.
			DisableCompression: true,
		},
		repositories: sync.OnceValues(readRepositories),
	}
}

// transient is a failure that another attempt may not have.
type transient struct {
	err   error
	pause time.Duration
}

func (t transient) Error() string { return t.err.Error() }

func (c *client) download(ctx context.Context, request Request) (content, error) {
	if request.protocol == helmIndex {
		return c.indexedChart(ctx, request)
	}
	return retry(ctx, c.timeout, func(ctx context.Context) (content, error) {
		switch request.protocol {
		case registry:
			return c.pull(ctx, request)
		case gitRemote:
			return clone(ctx, request)
		default:
			return c.fileOrClone(ctx, request)
		}
	})
}

func retry[T any](ctx context.Context, timeout time.Duration, try func(context.Context) (T, error)) (T, error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
		limited, cancel := context.WithTimeout(ctx, timeout)
		result, err := try(limited)
		if err != nil && limited.Err() != nil {
			err = transient{err: fmt.Errorf("no complete answer within %s", timeout)}
		}
		cancel()
		failure, isTransient := errors.AsType[transient](err)
		if !isTransient {
			return result, err
		}
		if attempt == attempts {
			return result, fmt.Errorf("%w (tried %d times)", failure.err, attempts)
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(min(cmp.Or(failure.pause, pause), longestPause)):
		}
	}
}

// roundTripper is a function as an [http.RoundTripper].
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// markTransient turns the answers that are worth another attempt into [transient] errors.
func markTransient(transport http.RoundTripper) roundTripper {
	return func(request *http.Request) (*http.Response, error) {
		response, err := transport.RoundTrip(request)
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		_, notTLS := errors.AsType[tls.RecordHeaderError](err)
		switch {
		case untrusted || notTLS:
			return nil, err
		case err != nil:
			return nil, transient{err: err}
		case response.StatusCode != http.StatusTooManyRequests && response.StatusCode < http.StatusInternalServerError:
			return response, nil
		}
		_ = response.Body.Close()
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return nil, transient{statusError(response.StatusCode), time.Duration(seconds) * time.Second}
	}
}

// ErrDenied is in the error for a download that the server wants other credentials for.
var ErrDenied = errors.New("access was denied")

func statusError(code int) error {
	status := strconv.Itoa(code) + " " + http.StatusText(code)
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		return fmt.Errorf("%w (%s)", ErrDenied, status)
	}
	return errors.New("the server answered " + status)
}

// get downloads a URL, and also returns its content type.
func get(ctx context.Context, transport http.RoundTripper, address string, compressed bool) ([]byte, string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", withoutURL(err)
	}
	request.Header.Set("User-Agent", "keelson")
	if compressed {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	response, err := (&http.Client{Transport: markTransient(transport)}).Do(request)
	if err != nil {
		return nil, "", withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, "", statusError(response.StatusCode)
	}
	var body io.Reader = response.Body
	if compressed && response.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, "", transient{err: err}
		}
	}
	data, err := readAll(body)
	return data, response.Header.Get("Content-Type"), err
}

// withoutURL drops the address from an error, as it may carry a token.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// fileOrClone gets a remote base that may be either. Like kustomize, it tries the file first.
func (c *client) fileOrClone(ctx context.Context, request Request) (content, error) {
	data, contentType, err := get(ctx, c.transport, request.url, true)
	if err == nil && !strings.HasPrefix(contentType, "text/html") {
		return content{files: map[string][]byte{fileName: data}, path: fileName, revision: fmt.Sprintf("sha256:%x", sha256.Sum256(data))}, nil
	}
	if _, isTransient := errors.AsType[transient](err); isTransient || isManifest(request.url) {
		return content{}, cmp.Or(err, errors.New("the server answered with a web page"))
	}
	repository, folder := Base("git::" + request.url)
	got, err := clone(ctx, repository)
	got.path = folder
	return got, err
}
