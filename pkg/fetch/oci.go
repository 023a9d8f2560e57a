package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// pull gets one layer of an OCI artifact. The library checks each digest.
func (c *client) pull(ctx context.Context, request Request) (content, error) {
	got, err := c.pullLayer(ctx, request)
	// A registry without TLS is tried both ways, and the error then has two causes.
	if failure, ok := errors.AsType[transient](err); ok {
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
	// Only the URL in a Helm index can have a tag.
	named, err := name.ParseReference(strings.TrimPrefix(request.url, "oci://"), append(naming, name.WithDefaultTag(request.ref))...)
	if err != nil {
		return content{}, errors.New("its URL is not the name of an OCI repository")
	}
	options := []remote.Option{
		remote.WithContext(ctx),
		remote.WithUserAgent("keelson"),
		remote.WithAuthFromKeychain(authn.NewMultiKeychain(helmKeychain{}, authn.DefaultKeychain)),
		remote.WithTransport(markTransient(c.transport)),
		remote.WithRetryPredicate(func(error) bool { return false }), // retry does that, for every protocol
	}
	revision := named.Identifier() + "@"
	switch {
	case request.pin != "":
		named, revision = named.Context().Digest(request.pin), ""
	case request.versions != "":
		tag, err := newestTag(named.Context(), request, options)
		if err != nil {
			return content{}, err
		}
		named, revision = named.Context().Tag(tag), tag+"@"
	}
	image, err := remote.Image(named, options...)
	if err != nil {
		return content{}, err
	}
	digest, err := image.Digest()
	if err != nil {
		return content{}, err
	}
	archive, err := readLayer(image, request.layer)
	if err != nil {
		return content{}, err
	}
	files, err := unpack(archive)
	return content{files: files, revision: revision + digest.String()}, err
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
	return newest(slices.DeleteFunc(tags, func(tag string) bool { return !filter.MatchString(tag) }), request.versions)
}

func readLayer(image v1.Image, mediaType string) ([]byte, error) {
	described, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(described.Layers, func(layer v1.Descriptor) bool { return mediaType == "" || string(layer.MediaType) == mediaType })
	if i < 0 {
		return nil, errors.New(strings.TrimSpace("the artifact has no layer " + mediaType))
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
