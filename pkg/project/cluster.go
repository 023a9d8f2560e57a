package project

import (
	"cmp"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Cluster is the content of a cluster.yaml.
type Cluster struct {
	Place
	APIVersion string          `key:"apiVersion,required" enum:"kustodian.io/v1"`
	Kind       string          `key:"kind,required" enum:"Cluster"`
	Metadata   ClusterMetadata `key:"metadata,required"`
	Spec       ClusterSpec     `key:"spec,required"`
	// File is the cluster's file, from the top of the project.
	File string
}

// Name returns the cluster's name.
func (c *Cluster) Name() string { return c.Metadata.Name }

// Code returns the cluster's second name, if it has one.
func (c *Cluster) Code() string { return cmp.Or(c.Metadata.Code, c.Spec.Code) }

// ClusterMetadata names and describes a cluster. None of it becomes a value.
type ClusterMetadata struct {
	Name        string            `key:"name,required" format:"cluster" doc:"The cluster's name, and that of its output folder."`
	Code        string            `key:"code,optin,remark" doc:"A second name for --cluster."`
	Context     string            `key:"context,optin,remark"`
	Environment string            `key:"environment,optin,remark"`
	Region      string            `key:"region,optin,remark"`
	Timezone    string            `key:"timezone,optin,remark"`
	Description string            `key:"description,optin,remark"`
	Labels      map[string]string `key:"labels,optin,remark"`
}

// ClusterSpec is what a cluster deploys, and from where. Its Settings hold for every kustomization.
type ClusterSpec struct {
	Place
	OCI               *OCI              `key:"oci" doc:"Deploy from an OCI artifact. It wins over git."`
	Git               *Git              `key:"git" doc:"Deploy from the GitRepository that flux bootstrap made."`
	KubernetesVersion string            `key:"kubernetes_version" format:"minor" doc:"The version that check holds this cluster's objects to."`
	FluxVersion       string            `key:"flux_version" format:"minor" doc:"The version of Flux on this cluster."`
	Templates         []*Entry          `key:"templates" doc:"The instances of templates on this cluster."`
	Values            map[string]string `key:"values,optin" doc:"Values for every instance."`
	Defaults          Defaults          `key:"defaults,optin"`
	Scheduling        *Scheduling       `key:"scheduling,optin" doc:"Where the workloads of every instance run."`
	Nodes             []string          `key:"nodes" doc:"Files and folders of Node and NodeList documents. Default: nodes and nodes.yaml."`
	Settings
	Domain       string `key:"domain,remark" doc:"A remark. It is not a value."`
	Code         string `key:"code,remark" doc:"A second name for --cluster."`
	GitHub       Any    `key:"github"`
	Flux         Any    `key:"flux,optin" ignored:"tune Flux's controllers (patch them in the bootstrap flux-system/kustomization.yaml)"`
	NodeDefaults Any    `key:"node_defaults" ignored:"bootstrap nodes"`
	Plugins      Any    `key:"plugins" ignored:"run plugins"`
	Secrets      Any    `key:"secrets" ignored:"create Secrets or ask secret providers"`
}

// OCI is the artifact that a cluster deploys from.
type OCI struct {
	Place
	Registry    string `key:"registry,required" format:"registry"`
	Repository  string `key:"repository,required" format:"repository"`
	TagStrategy string `key:"tag_strategy" enum:"git-sha|version|cluster|manual" doc:"git-sha (the default) and version take the tag from generate --tag; cluster takes the cluster's name; manual takes tag."`
	Tag         string `key:"tag" format:"tag"`
	SecretRef   string `key:"secret_ref" format:"name" doc:"The pull Secret."`
	Provider    string `key:"provider" enum:"generic|aws|azure|gcp"`
	Insecure    bool   `key:"insecure" doc:"Pull over plain HTTP."`
}

// Git describes the repository that a cluster deploys from.
type Git struct {
	Owner      string `key:"owner,remark"`
	Repository string `key:"repository,remark"`
	Branch     string `key:"branch,remark"`
	Path       Any    `key:"path" ignored:"put it before paths (set spec.path_prefix in kustodian.yaml)"`
}

// Entry is one instance of a template on a cluster. Its Settings hold for all its kustomizations.
type Entry struct {
	Place
	Name           string               `key:"name,required" doc:"The instance's name: the first half of its Flux names."`
	Template       string               `key:"template,optin" doc:"The template. Default: the instance's name."`
	Enabled        *bool                `key:"enabled" doc:"false disables all its kustomizations."`
	Namespace      string               `key:"namespace" format:"namespace" doc:"Replaces the namespace of all its kustomizations."`
	Values         map[string]string    `key:"values" doc:"Values for this instance. They win over all others."`
	Scheduling     *Scheduling          `key:"scheduling,optin"`
	Kustomizations map[string]*Override `key:"kustomizations" doc:"Changes to single kustomizations, by name."`
	Settings
}

// Override changes one kustomization of one instance. A bare boolean stands for enabled.
type Override struct {
	Place
	Enabled      *bool        `key:"enabled,short"`
	Preservation Preservation `key:"preservation"`
	Scheduling   *Scheduling  `key:"scheduling,optin"`
	Settings
}

func (c *Cluster) check(_ *decoder, doc manifest.Document) { c.File = doc.File }

func (s *ClusterSpec) check(d *decoder, doc manifest.Document) {
	if doc.Field("oci").IsNull() && doc.Field("git").IsNull() {
		d.report(finding.Error, InvalidProject, doc, "add oci: {registry: ..., repository: ...}, or git: {} for the bootstrap source",
			"the cluster has no source")
	}
	if s.Domain == "" {
		d.signs.note(OptIn, doc, "a cluster without spec.domain")
	}
	if secrets := doc.Field("secrets"); secrets.IsList() {
		d.signs.note(OptIn, secrets, "secrets as a list")
	}
	s.Templates = distinct(&d.findings, "instance", s.Templates, func(e *Entry) (string, Place) { return e.Name, e.Place })
}

func (e *Entry) check(d *decoder, doc manifest.Document) {
	e.Template = cmp.Or(e.Template, e.Name)
	d.noteDisabled(e.Enabled, doc)
}

func (o *Override) check(d *decoder, doc manifest.Document) {
	switch {
	case doc.IsMap() && o.Enabled == nil:
		d.signs.note(OptIn, doc, "an override without enabled")
	case doc.IsMap():
		d.noteDisabled(o.Enabled, doc)
	case o.Enabled != nil:
		d.signs.note(OptOut, doc, "true or false as an override")
	}
}
