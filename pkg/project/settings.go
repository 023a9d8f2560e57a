package project

import (
	"cmp"
	"slices"
)

// Settings are passed on to a Flux Kustomization. They may stand on a
// kustomization, a cluster, an entry and an override. A later one of these wins,
// but lists are joined.
type Settings struct {
	Interval           string       `key:"interval" format:"duration" doc:"How often Flux reconciles."`
	Timeout            string       `key:"timeout" format:"duration"`
	RetryInterval      string       `key:"retry_interval" format:"duration"`
	Prune              *bool        `key:"prune" doc:"Delete objects that leave the source. Default: true."`
	Wait               *bool        `key:"wait" doc:"Wait for every object to be ready. Default: true."`
	Suspend            *bool        `key:"suspend" doc:"Stop reconciling."`
	Force              *bool        `key:"force" doc:"Recreate objects whose immutable fields change. It needs preservation mode none."`
	ServiceAccountName string       `key:"service_account_name" format:"name" doc:"The service account that Flux applies as."`
	Decryption         *Decryption  `key:"decryption"`
	SubstituteFrom     []ValuesFrom `key:"substitute_from" doc:"ConfigMaps and Secrets in Flux's namespace that hold more values."`
	Components         []Component  `key:"components" doc:"Kustomize components, relative to the kustomization's folder, or to the project with a leading /."`
	Images             []Image      `key:"images" doc:"Replacements for container images."`
	Patches            []Patch      `key:"patches" doc:"Strategic merge or JSON 6902 patches."`
}

// Decryption has Flux decrypt SOPS files.
type Decryption struct {
	Provider           string `key:"provider" enum:"sops"`
	SecretRef          string `key:"secret_ref" format:"name" doc:"The Secret that holds the keys."`
	ServiceAccountName string `key:"service_account_name" format:"name" doc:"The service account that reaches a cloud key service."`
}

// ValuesFrom names a ConfigMap or Secret of values.
type ValuesFrom struct {
	Place    `json:"-"`
	Kind     string `key:"kind,required" enum:"ConfigMap|Secret" json:"kind"`
	Name     string `key:"name,required" format:"name" json:"name"`
	Optional bool   `key:"optional" json:"optional,omitempty"`
}

// Component is the folder of a kustomize component, written as a bare string.
type Component struct {
	Place
	Path string `key:"path,required,short"`
}

// Image replaces the name, tag or digest of a container image.
type Image struct {
	Place   `json:"-"`
	Name    string `key:"name,required" json:"name"`
	NewName string `key:"new_name" json:"newName,omitempty"`
	NewTag  string `key:"new_tag" json:"newTag,omitempty"`
	Digest  string `key:"digest" json:"digest,omitempty"`
}

// Patch changes manifests.
type Patch struct {
	Place  `json:"-"`
	Patch  string  `key:"patch,required" json:"patch" doc:"The patch, as YAML text."`
	Target *Target `key:"target" json:"target,omitempty"`
}

// Target selects the objects to patch.
type Target struct {
	Group              string `key:"group" json:"group,omitempty"`
	Version            string `key:"version" json:"version,omitempty"`
	Kind               string `key:"kind" json:"kind,omitempty"`
	Name               string `key:"name" json:"name,omitempty"`
	Namespace          string `key:"namespace" json:"namespace,omitempty"`
	LabelSelector      string `key:"label_selector" json:"labelSelector,omitempty"`
	AnnotationSelector string `key:"annotation_selector" json:"annotationSelector,omitempty"`
}

// overlay lets later settings win. Of two images with one name the later stays.
func (s *Settings) overlay(later *Settings) {
	s.Interval = cmp.Or(later.Interval, s.Interval)
	s.Timeout = cmp.Or(later.Timeout, s.Timeout)
	s.RetryInterval = cmp.Or(later.RetryInterval, s.RetryInterval)
	s.Prune = cmp.Or(later.Prune, s.Prune)
	s.Wait = cmp.Or(later.Wait, s.Wait)
	s.Suspend = cmp.Or(later.Suspend, s.Suspend)
	s.Force = cmp.Or(later.Force, s.Force)
	s.ServiceAccountName = cmp.Or(later.ServiceAccountName, s.ServiceAccountName)
	s.Decryption = cmp.Or(later.Decryption, s.Decryption)
	s.SubstituteFrom = append(s.SubstituteFrom, later.SubstituteFrom...)
	s.Components = append(s.Components, later.Components...)
	s.Patches = append(s.Patches, later.Patches...)
	for _, image := range later.Images {
		s.Images = append(slices.DeleteFunc(s.Images, func(i Image) bool { return i.Name == image.Name }), image)
	}
}
