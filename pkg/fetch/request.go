package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/version"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
)

type protocol string

const (
	helmIndex protocol = "helm"
	registry  protocol = "oci"
	gitRemote protocol = "git"
	fileOrGit protocol = "file"
)

// rules names the program whose rules a download follows, where programs differ.
type rules string

const (
	sourceRules    rules = "source-controller"
	helmRules      rules = "helm"
	kustomizeRules rules = "kustomize"
)

// Request names something remote. Equal requests give the same artifact.
type Request struct {
	protocol protocol
	rules    rules
	url      string
	chart    string // in a Helm index
	// The first of these that is set picks the revision: a digest or commit, a
	// version range with a pattern for the tags that count, a tag or Git reference.
	pin, versions, filter, ref    string
	branch                        string // has the pinned commit; without it, any branch may
	layer                         string // a media type; without it, the first layer
	insecure, tlsOnly, submodules bool
}

// Chart asks for a chart in a Helm repository, whose URL is http, https or oci.
// The version may be a range, and is the newest release if empty.
func Chart(repository, name, version string, insecure bool) Request {
	repository, version = strings.TrimRight(repository, "/"), cmp.Or(version, "*")
	if !isOCI(repository) {
		return Request{protocol: helmIndex, rules: helmRules, url: repository, chart: name, versions: version}
	}
	request := Request{protocol: registry, rules: helmRules, url: repository + "/" + name, versions: version, layer: chartLayer, insecure: insecure}
	if isVersion(version) {
		request.versions, request.ref = "", tagOf(version)
	}
	return request
}

// Declared returns the request for a chart whose HelmRepository is known. Unless that
// is insecure, Flux then uses TLS even for a registry at a local or private address.
func (r Request) Declared() Request {
	r.tlsOnly = r.protocol == registry && !r.insecure
	return r
}

// Source asks for the artifact of a GitRepository or an OCIRepository. For any
// other source the error says why it cannot be fetched.
func Source(source manifest.Object) (Request, error) {
	spec, ref := source.Map("spec"), source.Map("spec", "ref")
	request := Request{rules: sourceRules, url: strings.TrimRight(spec.Text("url"), "/")}
	switch source.Kind() {
	case "OCIRepository":
		request.protocol, request.layer, request.insecure = registry, spec.Text("layerSelector", "mediaType"), spec.Bool("insecure")
		request.pin, request.versions, request.filter = ref.Text("digest"), ref.Text("semver"), ref.Text("semverFilter")
		request.ref = cmp.Or(ref.Text("tag"), "latest")
	case "GitRepository":
		named := gitref.Of(source.Without("spec", "ref", "commit"))
		request.protocol, request.pin, request.versions, request.ref = gitRemote, ref.Text("commit"), named.Range, named.Name
		if request.pin != "" {
			request.branch = ref.Text("branch")
		}
		// For a sparse checkout Flux clones without a working tree, and so without submodules.
		request.submodules = spec.Bool("recurseSubmodules") && len(spec.List("sparseCheckout")) == 0
		if request.submodules && !request.isBranchOrTag() {
			return Request{}, errors.New("with this ref, Flux takes submodules from another revision than the other files, so keelson does not fetch it")
		}
	default:
		return Request{}, fmt.Errorf("keelson does not fetch a %s", source.Kind())
	}
	return request, nil
}

func (r Request) isBranchOrTag() bool {
	return r.pin == "" && (strings.HasPrefix(r.ref, "refs/heads/") || strings.HasPrefix(r.ref, "refs/tags/"))
}

// URL returns the address of the repository or file, without a folder, a
// revision, or the parts that may hold credentials.
func (r Request) URL() string {
	address, _, _ := strings.Cut(r.url, "?")
	if scheme, rest, found := strings.Cut(address, "://"); found && scheme != "ssh" && scheme != "oci" {
		return scheme + "://" + rest[strings.LastIndex(rest[:strings.Index(rest+"/", "/")], "@")+1:]
	}
	return address
}

// String names the request for people.
func (r Request) String() string {
	ref := strings.TrimPrefix(strings.TrimPrefix(r.ref, "refs/tags/"), "refs/heads/")
	return strings.Join(strings.Fields(r.URL()+" "+r.chart+" "+cmp.Or(r.pin, r.versions, ref)), " ")
}

// moves reports whether the request may mean something else tomorrow. A tag that
// is a full version is taken not to.
func (r Request) moves() bool {
	switch {
	case r.pin != "":
		return false
	case r.versions != "":
		return r.protocol != helmIndex || !isVersion(r.versions)
	default:
		return !isVersion(versionOf(strings.TrimPrefix(r.ref, "refs/tags/")))
	}
}

func (r Request) key() manifest.Digest {
	return manifest.Sum("artifact 2", string(r.protocol), string(r.rules), r.url, r.chart, r.pin, r.versions, r.filter, r.ref, r.branch, r.layer, r.tlsOnly, r.submodules)
}

// olderKey is where a cache in the first format has the artifact. That format
// has no GitRepository with submodules, and files a chart under its tag only if the version has no leading zero.
func (r Request) olderKey() (key manifest.Digest, exists bool) {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(versionOf(r.ref), "v")); err != nil && r.rules == helmRules && r.ref != "" {
		r.versions, r.ref = versionOf(r.ref), ""
	}
	return manifest.Sum("artifact 1", string(r.protocol), r.url, r.chart, r.pin, r.versions, r.filter, r.ref, r.layer), r.rules != sourceRules || !r.submodules
}

func isOCI(address string) bool { return strings.HasPrefix(address, "oci://") }

func isVersion(text string) bool {
	_, err := version.ParseVersion(text)
	return err == nil
}

// mismatchError says that the server has answered, and that Flux would find nothing to deploy in the answer.
type mismatchError struct{ error }

func mismatch(format string, args ...any) error { return mismatchError{fmt.Errorf(format, args...)} }
