package project

import (
	"cmp"
	"io/fs"
	"path"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// File is the file that marks the top of a project.
const File = "kustodian.yaml"

// Metadata names a template, a profile or the project.
type Metadata struct {
	Name        string `key:"name,required" doc:"The name that others refer to. The folder's name does not count."`
	Description string `key:"description,remark"`
}

// Config is the content of kustodian.yaml.
type Config struct {
	Place
	APIVersion string     `key:"apiVersion" enum:"kustodian.io/v1"`
	Kind       string     `key:"kind" enum:"Project"`
	Metadata   Metadata   `key:"metadata"`
	Spec       ConfigSpec `key:"spec"`
}

// ConfigSpec is what holds for the whole project.
type ConfigSpec struct {
	Dialect         Dialect  `key:"dialect" enum:"opt-in|opt-out" doc:"opt-in: a cluster gets the templates that it lists. opt-out: it gets all that it does not disable."`
	TargetNamespace *bool    `key:"target_namespace" doc:"Whether Flux moves every object into its kustomization's namespace. Default: true for opt-out, false for opt-in."`
	PathPrefix      string   `key:"path_prefix" doc:"The project's folder within its Git repository or OCI artifact, if it is not the top."`
	OutputDir       string   `key:"output_dir" doc:"Where generate writes and plan looks for committed output, relative to the project. Default: generated."`
	Defaults        Defaults `key:"defaults,optin" doc:"Defaults for every cluster."`
	TemplateSources Any      `key:"template_sources" ignored:"download templates"`
	FluxNamespace   Any      `key:"flux_namespace" ignored:"read it here, nor does Kustodian (set spec.defaults.flux_namespace)"`
	OCIRepository   Any      `key:"oci_repository" ignored:"read it here, nor does Kustodian (set spec.oci in each cluster)"`
}

func (s *ConfigSpec) check(d *decoder, doc manifest.Document) {
	for key, dir := range map[string]*string{"path_prefix": &s.PathPrefix, "output_dir": &s.OutputDir} {
		if *dir != "" {
			*dir = path.Clean(*dir)
		}
		if *dir != "" && !fs.ValidPath(*dir) {
			d.report(finding.Error, InvalidPath, doc.Field(key), "write a relative path without .., such as deploy/fleet", "%s leads out of its folder", key)
			*dir = ""
		}
	}
}

// OutputDir returns the folder of generated output, from the top of the project.
func (p *Project) OutputDir() string { return cmp.Or(p.Config.Spec.OutputDir, "generated") }

// Inputs returns the files and folders that the project is read from, whether they exist or not.
func (p *Project) Inputs() []string {
	inputs := []string{File, "templates", "clusters", "profiles"}
	for _, t := range p.Templates {
		for _, k := range t.Spec.Kustomizations {
			inputs = append(inputs, k.Dir)
		}
	}
	return inputs
}

// Defaults are taken from the cluster, else the project, else built in.
type Defaults struct {
	FluxNamespace      string `key:"flux_namespace" format:"namespace" doc:"The namespace of the Flux objects. Default: flux-system."`
	OCIRepositoryName  string `key:"oci_repository_name" format:"name" doc:"The name of the OCIRepository. Default: kustodian-oci."`
	GitRepositoryName  string `key:"git_repository_name" format:"name" doc:"The GitRepository of a cluster without oci. Default: oci_repository_name if that is set, else flux-system."`
	Interval           string `key:"flux_reconciliation_interval" format:"duration" doc:"Default: 10m."`
	Timeout            string `key:"flux_reconciliation_timeout" format:"duration" doc:"Default: 5m."`
	RetryInterval      string `key:"flux_reconciliation_retry_interval" format:"duration" doc:"Default: 1m for opt-in, none for opt-out."`
	RegistrySecretName Any    `key:"oci_registry_secret_name" ignored:"create pull Secrets (name one in oci.secret_ref)"`
}

func (p *Project) defaults(c *Cluster) Defaults {
	own, shared := c.Spec.Defaults, p.Config.Spec.Defaults
	named := cmp.Or(own.OCIRepositoryName, shared.OCIRepositoryName)
	d := Defaults{
		FluxNamespace:     cmp.Or(own.FluxNamespace, shared.FluxNamespace, "flux-system"),
		OCIRepositoryName: cmp.Or(named, "kustodian-oci"),
		GitRepositoryName: cmp.Or(own.GitRepositoryName, shared.GitRepositoryName, named, "flux-system"),
		Interval:          cmp.Or(own.Interval, shared.Interval, "10m"),
		Timeout:           cmp.Or(own.Timeout, shared.Timeout, "5m"),
		RetryInterval:     cmp.Or(own.RetryInterval, shared.RetryInterval),
	}
	if p.Dialect == OptIn {
		d.RetryInterval = cmp.Or(d.RetryInterval, "1m")
	}
	return d
}
