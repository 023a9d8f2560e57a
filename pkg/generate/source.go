package generate

import (
	"cmp"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

const sourceAPIVersion = "source.toolkit.fluxcd.io/v1"

// Latest is the tag that a cluster follows if it is given none.
const Latest = "latest"

// Source names the Flux source that all the cluster's Kustomizations read. The
// project is in it at spec.path_prefix.
func (r *Result) Source() manifest.Ref {
	defaults := r.Deployment.Defaults
	if r.Deployment.Cluster.Spec.OCI != nil {
		return manifest.Ref{APIVersion: sourceAPIVersion, Kind: "OCIRepository", Namespace: defaults.FluxNamespace, Name: defaults.OCIRepositoryName}
	}
	return manifest.Ref{APIVersion: sourceAPIVersion, Kind: "GitRepository", Namespace: defaults.FluxNamespace, Name: defaults.GitRepositoryName}
}

func (r *Result) sourceRef() map[string]any {
	source := r.Source()
	return map[string]any{"kind": source.Kind, "name": source.Name}
}

func (r *Result) ociRepository() Object {
	oci, source := r.Deployment.Cluster.Spec.OCI, r.Source()
	spec := map[string]any{
		"interval": r.Deployment.Defaults.Interval,
		"url":      "oci://" + oci.Registry + "/" + oci.Repository,
		"ref":      map[string]any{"tag": r.tag(oci)},
		"provider": cmp.Or(oci.Provider, "generic"),
	}
	setSecretRef(spec, oci.SecretRef)
	set(spec, "insecure", oci.Insecure)
	return Object{
		Object: r.fluxObject(source.APIVersion, source.Kind, source.Name, spec),
		locate: func(field manifest.Path) project.Place { return descend(oci.Place, field[min(len(field), 1):]) },
	}
}

func (r *Result) tag(oci *project.OCI) string {
	given := r.generator.options.Tag
	switch {
	case oci.TagStrategy == "cluster":
		return r.Deployment.Cluster.Name()
	case oci.TagStrategy == "manual" && oci.Tag != "":
		return oci.Tag
	case oci.Tag != "":
		r.add(oci.At("tag").Report(finding.Warning, UnpinnedTag, "add tag_strategy: manual", "the tag is not used with this tag_strategy"))
	case given == "" && oci.TagStrategy == "manual":
		r.add(oci.At("tag_strategy").Report(finding.Warning, UnpinnedTag, "add tag, or pass --tag", "tag_strategy manual has no tag, so the cluster follows latest"))
	}
	r.DefaultsToLatest = given == ""
	return cmp.Or(given, Latest)
}
