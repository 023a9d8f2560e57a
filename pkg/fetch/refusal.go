package fetch

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
)

// Refusal is a field for which source-controller fails, whatever the server holds,
// although the schema allows it. It never quotes a URL, which may hold a password.
type Refusal struct {
	Field         manifest.Path
	Message, Hint string
}

var (
	specField = manifest.Keys("spec")
	urlField  = specField.Key("url")
	refField  = specField.Key("ref")

	commitForm    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-fA-F]{40}`) })
	chartNameForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-a-z0-9]+/?\.?)+$`) })
)

// SourceRefusals checks a GitRepository, an OCIRepository or a HelmRepository.
func SourceRefusals(source manifest.Object) []Refusal {
	spec := source.Map("spec")
	if spec.Text("url") == "" {
		return nil // the schema refuses it
	}
	switch source.Kind() {
	case "GitRepository":
		return append(gitAccessRefusals(spec), gitRefRefusals(gitref.Of(source))...)
	case "OCIRepository":
		return append(registryRefusals(spec.Text("url"), "name a tag in ref.tag, or a digest in ref.digest"), ociRefRefusals(spec.Map("ref"))...)
	case "HelmRepository":
		return helmRepositoryRefusals(spec)
	}
	return nil
}

// ChartRefusals checks the spec of a HelmChart, which lies at a field, for a chart
// in a HelmRepository. The repository is nil if it is not known.
func ChartRefusals(spec manifest.Object, at manifest.Path, repository manifest.Object) (refusals []Refusal) {
	if chart := spec.Text("chart"); chart != "" && !chartNameForm().MatchString(chart) {
		refusals = append(refusals, Refusal{
			at.Key("chart"), "Flux refuses the chart name " + chart,
			"a chart in a HelmRepository is named by lower-case letters, digits, dashes, dots and slashes",
		})
	}
	if version := spec.Text("version"); version != "" && !isVersion(version) {
		refusals = append(refusals, rangeRefusals(at.Key("version"), version)...)
	}
	if spec.Map("verify") != nil && repository != nil && !isOCI(repository.Text("spec", "url")) {
		refusals = append(refusals, Refusal{at.Key("verify"), "Flux can verify a chart only in a HelmRepository of type oci", "use the chart's OCI registry, or remove verify"})
	}
	return refusals
}

func rangeRefusals(field manifest.Path, versions string) []Refusal {
	if _, err := semver.NewConstraint(versions); err != nil {
		return []Refusal{{field, versions + " is not a version or a range", "write one such as 1.2.3 or 1.x, or * for the newest release"}}
	}
	return nil
}

func gitAccessRefusals(spec manifest.Object) []Refusal {
	address, err := url.Parse(spec.Text("url"))
	switch {
	case err != nil:
		return []Refusal{{urlField, "Flux cannot read this as a URL", "a colon after the host needs a port: write ssh://git@HOST/OWNER/REPOSITORY"}}
	case spec.Map("secretRef") != nil:
	case spec.Text("provider") == "github":
		return []Refusal{{specField.Key("provider"), "the provider github needs a Secret", "name one that has the ID and key of a GitHub App"}}
	case address.Scheme == "ssh":
		return []Refusal{{urlField, "an ssh URL needs a Secret with a key, even for a public repository", "name one that has identity and known_hosts, or use https"}}
	}
	return nil
}

func gitRefRefusals(ref gitref.Ref) []Refusal {
	switch {
	case ref.Commit != "" && !commitForm().MatchString(ref.Commit):
		return []Refusal{{refField.Key("commit"), "Flux needs the whole hash of a commit, not " + ref.Commit, "write all 40 digits"}}
	case ref.Name != "" && !strings.HasPrefix(ref.Name, "refs/"):
		return []Refusal{{refField.Key("name"), "Flux needs a full reference, not " + ref.Name, "write refs/heads/BRANCH or refs/tags/TAG"}}
	case ref.Range != "":
		return rangeRefusals(refField.Key("semver"), ref.Range)
	}
	return nil
}

// registryRefusals checks the URL of a repository in a registry. tagHint says where its tag belongs.
func registryRefusals(address, tagHint string) []Refusal {
	if _, err := parseRepository(address); err == nil || !isOCI(address) {
		return nil
	}
	if _, err := name.ParseReference(strings.TrimPrefix(address, "oci://")); err == nil {
		return []Refusal{{urlField, "Flux refuses a tag or a digest in this URL", tagHint}}
	}
	return []Refusal{{urlField, "this URL is not the name of an OCI repository", "write oci://HOST/PATH, with the path in lower case"}}
}

func ociRefRefusals(ref manifest.Object) (refusals []Refusal) {
	switch digest, versions, tag := ref.Text("digest"), ref.Text("semver"), ref.Text("tag"); {
	case digest != "":
		if _, err := v1.NewHash(digest); err != nil {
			refusals = []Refusal{{refField.Key("digest"), digest + " is not a digest", "write sha256: and all 64 digits"}}
		}
	case versions != "":
		refusals = rangeRefusals(refField.Key("semver"), versions)
		if _, err := regexp.Compile(ref.Text("semverFilter")); err != nil {
			refusals = append(refusals, Refusal{Field: refField.Key("semverFilter"), Message: err.Error()})
		}
	// Some registries take TAG@DIGEST, which Flux passes on as it is.
	case tag != "" && !strings.Contains(tag, "@"):
		if _, err := name.NewTag("repository:" + tag); err != nil || strings.ContainsAny(tag, ":/") {
			refusals = []Refusal{{refField.Key("tag"), "no registry can have the tag " + tag, "put a range in ref.semver, and write the + of a chart's version as _"}}
		}
	}
	return refusals
}

func helmRepositoryRefusals(spec manifest.Object) []Refusal {
	address := spec.Text("url")
	switch _, err := url.Parse(address); {
	case err != nil:
		return []Refusal{{Field: urlField, Message: "Flux cannot read this as a URL"}}
	case isOCI(address) && spec.Text("type") != "oci":
		return []Refusal{{urlField, "Flux refuses an oci:// URL in a HelmRepository whose type is not oci", "add type: oci"}}
	case !isOCI(address) && spec.Text("type") == "oci":
		return []Refusal{{urlField, "a HelmRepository of type oci needs an oci:// URL", "change the URL, or remove type: oci"}}
	case strings.Contains(strings.Trim(strings.TrimPrefix(address, "oci://"), "/"), "/"):
		return registryRefusals(address, "end the URL before the chart's name, and give the version in the HelmRelease")
	}
	return nil
}
