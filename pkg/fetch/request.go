package fetch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/keelson/keelson/pkg/manifest"
)

type protocol string

const (
	helmIndex protocol = "helm"
	registry  protocol = "oci"
	gitRemote protocol = "git"
	fileOrGit protocol = "file"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// Request names something remote. Equal requests give the same artifact.
type Request struct {
	protocol protocol
	url      string
	chart    string // in a Helm index
	// The first of these that is set picks the revision: a digest or commit, a
	// version range with a pattern for the tags that count, a tag or Git reference.
	pin, versions, filter, ref string
	layer                      string // a media type; without it, the first layer
	insecure                   bool
}

// Chart asks for a chart in a Helm repository, whose URL is http, https or oci.
// The version may be a range, and is the newest release if empty.
func Chart(repository, name, version string, insecure bool) Request {
	repository, version = strings.TrimRight(repository, "/"), cmp.Or(version, "*")
	if !strings.HasPrefix(repository, "oci://") {
		return Request{protocol: helmIndex, url: repository, chart: name, versions: version}
	}
	request := Request{protocol: registry, url: repository + "/" + name, versions: version, layer: chartLayer, insecure: insecure}
	if isVersion(version) {
		// A tag cannot hold a plus sign, so Helm pushes it as an underscore.
		request.versions, request.ref = "", strings.ReplaceAll(version, "+", "_")
	}
	return request
}

// Source asks for the artifact of a GitRepository or an OCIRepository. For any
// other source the error says why it cannot be fetched.
func Source(source manifest.Object) (Request, error) {
	spec, ref := source.Map("spec"), source.Map("spec", "ref")
	request := Request{url: strings.TrimRight(spec.Text("url"), "/")}
	switch source.Kind() {
	case "OCIRepository":
		request.protocol, request.layer, request.insecure = registry, spec.Text("layerSelector", "mediaType"), spec.Bool("insecure")
		request.pin, request.versions, request.filter = ref.Text("digest"), ref.Text("semver"), ref.Text("semverFilter")
		request.ref = cmp.Or(ref.Text("tag"), "latest")
	case "GitRepository":
		if spec.Bool("recurseSubmodules") || len(spec.List("include")) > 0 {
			return Request{}, fmt.Errorf("keelson does not fetch a %s with submodules or includes", source.Kind())
		}
		request.protocol, request.pin = gitRemote, ref.Text("commit")
		switch {
		case ref.Text("name") != "":
			request.ref = ref.Text("name")
		case ref.Text("semver") != "":
			request.versions = ref.Text("semver")
		case ref.Text("tag") != "":
			request.ref = "refs/tags/" + ref.Text("tag")
		default:
			request.ref = "refs/heads/" + cmp.Or(ref.Text("branch"), "master")
		}
	default:
		return Request{}, fmt.Errorf("keelson does not fetch a %s", source.Kind())
	}
	return request, nil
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
	return r.pin == "" && (strings.HasPrefix(r.ref, "refs/heads/") || !isVersion(cmp.Or(r.versions, strings.TrimPrefix(r.ref, "refs/tags/"))))
}

func (r Request) key() manifest.Digest {
	return manifest.Sum("artifact 1", string(r.protocol), r.url, r.chart, r.pin, r.versions, r.filter, r.ref, r.layer)
}

func parseVersion(text string) (*semver.Version, error) {
	return semver.StrictNewVersion(strings.ReplaceAll(strings.TrimPrefix(text, "v"), "_", "+"))
}

func isVersion(text string) bool {
	_, err := parseVersion(text)
	return err == nil
}

// newest returns the highest of the versions within a range.
func newest(versions []string, within string) (string, error) {
	constraint, err := semver.NewConstraint(within)
	if err != nil {
		return "", fmt.Errorf("%q is not a version or a range: %w", within, err)
	}
	var best *semver.Version
	var name string
	for _, text := range versions {
		if text == within {
			return text, nil
		}
		if version, err := parseVersion(text); err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best, name = version, text
		}
	}
	if best == nil {
		return "", fmt.Errorf("none of its %d versions matches %s", len(versions), within)
	}
	return name, nil
}
