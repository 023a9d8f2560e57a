package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/keelson/keelson/internal/gitref"
)

// The media types of a chart in a registry.
const (
	chartConfig      = "application/vnd.cncf.helm.config.v1+json"
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
)

// tagOf gives the tag of a chart's version. A tag cannot hold a plus sign, so Helm pushes it as an underscore.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

func versionOf(tag string) string { return strings.ReplaceAll(tag, "_", "+") }

func parseRepository(address string, options ...name.Option) (name.Repository, error) {
	return name.NewRepository(strings.TrimPrefix(address, "oci://"), options...)
}

// pull gets one layer of an OCI artifact. The library checks each digest.
func (c *client) pull(ctx context.Context, request Request) (content, error) {
	got, err := c.pullLayer(ctx, request)
	// A registry without TLS is tried both ways, and the error then has two causes.
	if failure, ok := errors.AsType[transient](err); ok {
		return content{}, failure
	}
	if failure, ok := errors.AsType[mismatchError](err); ok {
		return content{}, failure
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		if refusal.StatusCode == http.StatusNotFound {
			return content{}, errors.New("the registry has no such repository, tag or digest")
		}
		return content{}, statusError(refusal.StatusCode)
	}
	return got, withoutURL(err)
}

func (c *client) pullLayer(ctx context.Context, request Request) (content, error) {
	var naming []name.Option
	if request.insecure {
		naming = append(naming, name.Insecure)
	}
	repository, err := parseRepository(request.url, naming...)
	if err != nil {
		return content{}, errors.New("its URL is not the name of an OCI repository")
	}
	options := []remote.Option{
		remote.WithContext(ctx),
		remote.WithUserAgent("keelson"),
		remote.WithAuthFromKeychain(authn.NewMultiKeychain(helmKeychain{}, authn.DefaultKeychain)),
		remote.WithTransport(c.registryTransport(request)),
		remote.WithRetryPredicate(func(error) bool { return false }), // retry does that, for every protocol
	}
	var named name.Reference = repository.Tag(request.ref)
	revision := request.ref + "@"
	switch {
	case request.pin != "":
		named, revision = repository.Digest(request.pin), ""
	case request.versions != "":
		tag, err := newestTag(repository, request, options)
		if err != nil {
			return content{}, err
		}
		named, revision = repository.Tag(tag), tag+"@"
	}
	image, err := remote.Image(named, options...)
	if err != nil {
		return content{}, err
	}
	digest, err := image.Digest()
	if err != nil {
		return content{}, err
	}
	archive, err := readLayer(image, request)
	if err != nil {
		return content{}, err
	}
	files, err := unpack(archive)
	return content{files: files, revision: revision + digest.String(), exceeds: ChartLimit.exceededBy(archive)}, err
}

func (c *client) registryTransport(request Request) roundTripper {
	return func(r *http.Request) (*http.Response, error) {
		// The library learns from this path whether a registry has TLS.
		if request.tlsOnly && r.URL.Scheme == "http" && r.URL.Path == "/v2/" {
			return nil, mismatch("for a registry without TLS, the HelmRepository needs insecure: true")
		}
		return markTransient(c.transport)(r)
	}
}

func newestTag(repository name.Repository, request Request, options []remote.Option) (string, error) {
	filter, err := regexp.Compile(request.filter)
	if err != nil {
		return "", fmt.Errorf("semverFilter: %w", err)
	}
	tags, err := remote.List(repository, options...)
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range tags {
		// Flux reads an underscore as a plus sign only if it is told that the artifact is a chart.
		version := tag
		if request.layer == chartLayer {
			version = versionOf(tag)
		}
		// Helm's client lists no tag with a v or a leading zero.
		if _, err := semver.StrictNewVersion(version); filter.MatchString(tag) && (err == nil || request.rules != helmRules) {
			versions = append(versions, version)
		}
	}
	highest, err := gitref.Highest(request.versions, versions)
	switch {
	case err != nil && request.rules == helmRules && slices.ContainsFunc(tags, isVersion) && len(versions) == 0:
		return "", mismatch("on a HelmRepository, a range matches no tag with a v or a leading zero: give an exact version, or use an OCIRepository")
	case err != nil:
		return "", mismatchError{err}
	}
	return tagOf(highest[0]), nil
}

// chooseLayer returns the index of the layer that has the files.
func chooseLayer(described *v1.Manifest, request Request) (int, error) {
	if request.rules == helmRules && described.Config.MediaType != chartConfig {
		return 0, mismatch("the artifact was not pushed as a chart: its config is not of the type %s", chartConfig)
	}
	i := slices.IndexFunc(described.Layers, func(layer v1.Descriptor) bool {
		return request.layer == "" || string(layer.MediaType) == request.layer || request.rules == helmRules && layer.MediaType == legacyChartLayer
	})
	if i < 0 {
		return 0, mismatch("%s", strings.TrimSpace("the artifact has no layer "+request.layer))
	}
	return i, nil
}

func readLayer(image v1.Image, request Request) ([]byte, error) {
	described, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	i, err := chooseLayer(described, request)
	if err != nil {
		return nil, err
	}
	layer, err := image.LayerByDigest(described.Layers[i].Digest)
	if err != nil {
		return nil, err
	}
	stream, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return readAll(stream)
}
