package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/finding"
)

// indexFile has every field that an index may have. Helm's own type for it
// lies in a package that would bring its plugin runtime into the binary.
type indexFile struct {
	APIVersion  string
	Generated   time.Time
	ServerInfo  map[string]any
	PublicKeys  []string
	Annotations map[string]string
	Entries     map[string][]indexEntry
}

type indexEntry struct {
	chart.Metadata
	URLs                                         []string
	Created                                      time.Time
	Removed                                      bool
	Digest, Checksum, Engine, TillerVersion, URL string
}

// isValid applies Helm's checks. Flux lets an entry repeat a dependency, as some servers drop their aliases.
func (e indexEntry) isValid() bool {
	dependencies := e.Dependencies
	e.APIVersion, e.Dependencies = cmp.Or(e.APIVersion, chart.APIVersionV1), nil
	return e.Validate() == nil && !slices.ContainsFunc(dependencies, func(d *chart.Dependency) bool { return d.Validate() != nil })
}

// listing is one version of a chart in a repository's index.
type listing struct {
	version string
	urls    []string
	created time.Time
}

type indexResult struct {
	charts  map[string][]listing
	exceeds Limit
	err     error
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
			data, _, err := get(ctx, transport, base.JoinPath("index.yaml").String(), true)
			if err != nil {
				return nil, err
			}
			index.exceeds = IndexLimit.exceededBy(data)
			return readIndex(data)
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
	address, err := chosen.address(base)
	if err != nil {
		return content{}, err
	}
	return retry(ctx, c.timeout, func(ctx context.Context) (content, error) {
		// Neither Helm nor Flux compares the digest in the index. The archive's own checksum shows damage.
		archive, _, err := get(ctx, transport, address.String(), false)
		if err != nil {
			return content{}, err
		}
		files, err := unpack(archive)
		return content{files: files, revision: chosen.version, exceeds: cmp.Or(index.exceeds, ChartLimit.exceededBy(archive))}, err
	})
}

// readIndex reads JSON as JSON and all else as strict YAML, and leaves out invalid entries, as source-controller does.
func readIndex(data []byte) (map[string][]listing, error) {
	if json.Valid(data) {
		return decodeIndex(json.Unmarshal, data)
	}
	strictYAML := func(data []byte, into any) error { return yaml.UnmarshalStrict(data, into) }
	// The YAML decoder needs thirty times the size of its input. Pieces that an alias ties together fail alone.
	if charts, err := decodeIndex(strictYAML, cutAtCharts(data)...); err == nil {
		return charts, nil
	}
	return decodeIndex(strictYAML, data)
}

// cutAtCharts cuts an index as Helm writes it into smaller ones, with one chart each.
func cutAtCharts(data []byte) (pieces [][]byte) {
	var header []byte
	start, at, inEntries := 0, 0, false
	for line := range bytes.Lines(data) {
		if line[0] > ' ' && line[0] != '#' {
			inEntries = string(line) == "entries:\n"
		}
		next := at + len(line)
		if inEntries && len(line) > 3 && line[1] == ' ' && line[2] > '-' && bytes.HasSuffix(line, []byte(":\n")) && bytes.HasPrefix(data[next:], []byte("  - ")) {
			pieces, header, start = append(pieces, slices.Concat(header, data[start:at])), []byte("entries:\n"), at
		}
		at = next
	}
	return append(pieces, slices.Concat(header, data[start:]))
}

func decodeIndex(decode func([]byte, any) error, pieces ...[]byte) (map[string][]listing, error) {
	charts, hasVersion := map[string][]listing{}, false
	for _, piece := range pieces {
		var index indexFile
		if err := decode(piece, &index); err != nil {
			return nil, mismatch("Flux cannot read it as the index of a Helm repository: %.300s", err)
		}
		hasVersion = hasVersion || index.APIVersion != ""
		for name, entries := range index.Entries {
			if _, repeated := charts[name]; repeated {
				return nil, mismatch("it lists the chart %s twice", name)
			}
			charts[name] = nil
			for _, entry := range entries {
				if entry.isValid() {
					charts[name] = append(charts[name], listing{entry.Version, entry.URLs, entry.Created})
				}
			}
		}
	}
	if !hasVersion {
		return nil, mismatch("it has no apiVersion, so it is not the index of a Helm repository")
	}
	return charts, nil
}

// choose takes the version that is spelt as in the request, or else the highest
// in its range. Of equal versions, such as 1.0.0+1 and 1.0.0+2, the newest wins.
func choose(charts map[string][]listing, request Request) (listing, error) {
	listings, found := charts[request.chart]
	if !found {
		if closest := finding.Closest(request.chart, slices.Sorted(maps.Keys(charts))); closest != "" {
			return listing{}, mismatch("the repository has no such chart, but it has %s", closest)
		}
		return listing{}, mismatch("the repository has no such chart")
	}
	versions := make([]string, len(listings))
	for i, l := range listings {
		if versions[i] = l.version; l.version == request.versions {
			return l, nil
		}
	}
	highest, err := gitref.Highest(request.versions, versions)
	if err != nil {
		return listing{}, mismatchError{err}
	}
	equal := slices.DeleteFunc(slices.Clone(listings), func(l listing) bool { return !slices.Contains(highest, l.version) })
	// If the dates are equal too, Flux's sort leaves the last one on top.
	slices.Reverse(equal)
	return slices.MaxFunc(equal, func(a, b listing) int { return a.created.Compare(b.created) }), nil
}

// address gives the URL of the archive. As in Helm, a relative one gets the repository's query, which may sign it.
func (l listing) address(repository *url.URL) (*url.URL, error) {
	if len(l.urls) == 0 {
		return nil, mismatch("the index has no URL for version %s", l.version)
	}
	if isOCI(l.urls[0]) {
		return nil, mismatch("the index links version %s to an OCI registry, which Flux does not follow: use a HelmRepository with type: oci for that registry", l.version)
	}
	address, err := url.Parse(l.urls[0])
	if err != nil || address.IsAbs() {
		return address, withoutURL(err)
	}
	address = repository.JoinPath("/").ResolveReference(address)
	address.RawQuery = repository.RawQuery
	return address, nil
}
