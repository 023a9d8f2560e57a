package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/keelson/keelson/pkg/finding"
)

// listing is one version of a chart in a repository's index.
type listing struct {
	Version, Digest string
	URLs            []string
}

type indexResult struct {
	charts map[string][]listing
	err    error
}

func (c *client) indexedChart(ctx context.Context, request Request) (content, error) {
	base, err := url.Parse(request.url)
	if err != nil {
		return content{}, withoutURL(err)
	}
	transport, err := c.transportFor(base)
	if err != nil {
		return content{}, err
	}
	index := c.indexes.Get(request.url, func() (index indexResult) {
		index.charts, index.err = retry(ctx, c.timeout, func(ctx context.Context) (map[string][]listing, error) {
			return readIndex(ctx, transport, base.JoinPath("index.yaml").String())
		})
		return index
	})
	if index.err != nil {
		return content{}, fmt.Errorf("index.yaml: %w", index.err)
	}
	chosen, err := choose(index.charts, request)
	if err != nil {
		return content{}, err
	}
	if address, isOCI := strings.CutPrefix(chosen.URLs[0], "oci://"); isOCI {
		return c.download(ctx, Request{protocol: registry, url: "oci://" + address, ref: chosen.Version, layer: chartLayer})
	}
	address, err := base.JoinPath("/").Parse(chosen.URLs[0])
	if err != nil {
		return content{}, withoutURL(err)
	}
	return retry(ctx, c.timeout, func(ctx context.Context) (content, error) {
		archive, _, err := get(ctx, transport, address.String(), false)
		if err != nil {
			return content{}, err
		}
		listed := strings.TrimPrefix(chosen.Digest, "sha256:")
		if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); listed != "" && !strings.EqualFold(sum, listed) {
			return content{}, transient{err: fmt.Errorf("the download has the digest %s, but the index says %s", sum, listed)}
		}
		files, err := unpack(archive)
		return content{files: files, revision: chosen.Version}, err
	})
}

func readIndex(ctx context.Context, transport http.RoundTripper, address string) (map[string][]listing, error) {
	data, _, err := get(ctx, transport, address, true)
	if err != nil {
		return nil, err
	}
	// A public index can be far larger than the limits of package manifest allow.
	var index struct{ Entries map[string][]listing }
	if err := yaml.Unmarshal(data, &index); err != nil || index.Entries == nil {
		return nil, errors.New("it is not the index of a Helm repository")
	}
	for name, listings := range index.Entries {
		index.Entries[name] = slices.DeleteFunc(listings, func(l listing) bool { return len(l.URLs) == 0 })
	}
	return index.Entries, nil
}

func choose(charts map[string][]listing, request Request) (listing, error) {
	listings, found := charts[request.chart]
	if !found {
		if closest := finding.Closest(request.chart, slices.Sorted(maps.Keys(charts))); closest != "" {
			return listing{}, fmt.Errorf("the repository has no such chart, but it has %s", closest)
		}
		return listing{}, errors.New("the repository has no such chart")
	}
	versions := make([]string, len(listings))
	for i, l := range listings {
		versions[i] = l.Version
	}
	version, err := newest(versions, request.versions)
	if err != nil {
		return listing{}, err
	}
	return listings[slices.Index(versions, version)], nil
}
