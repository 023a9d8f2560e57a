package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// ArgoSettings is the ConfigMap argocd-cm. A nil one has the stock settings.
type ArgoSettings manifest.Object

func (s ArgoSettings) text(key string) string { return manifest.Object(s).Text("data", key) }

// yaml reads a setting that holds YAML, and returns it under the key "". One that is malformed is empty.
func (s ArgoSettings) yaml(key string) manifest.Object { return parseSetting(s.text(key)) }

func parseSetting(text string) manifest.Object {
	if text == "" {
		return nil
	}
	docs, err := manifest.Parse("", []byte(text))
	if err != nil || len(docs) == 0 {
		return nil
	}
	value, _ := docs[0].Value(manifest.Kubectl)
	return manifest.Object{"": value}
}

func (s ArgoSettings) trackingMethod() string {
	return cmp.Or(s.text("application.resourceTrackingMethod"), "annotation")
}

func (s ArgoSettings) byAnnotation() bool { return s.trackingMethod() != "label" }

// InstanceLabel returns the label that names an object's Application, or "" if Argo CD sets none.
func (s ArgoSettings) InstanceLabel() string {
	if s.trackingMethod() == "annotation" {
		return ""
	}
	return cmp.Or(s.text("application.instanceLabelKey"), "app.kubernetes.io/instance")
}

// GlobalProjects returns the entries of the globalProjects setting, each with a projectName and a labelSelector.
func (s ArgoSettings) GlobalProjects() []manifest.Object { return s.yaml("globalProjects").Maps("") }

// excludes mirrors resource.exclusions and resource.inclusions.
func (s ArgoSettings) excludes(id manifest.ID, server string) bool {
	server = cmp.Or(server, "https://kubernetes.default.svc")
	onCluster := func(filter manifest.Object) bool {
		return len(filter.List("clusters")) == 0 || matchesAnyGlob(filter.Texts("clusters"), server)
	}
	matches := func(filter manifest.Object) bool {
		groups, kinds := filter.Texts("apiGroups"), filter.Texts("kinds")
		return filter != nil && onCluster(filter) && (len(groups) == 0 || matchesAnyGlob(groups, id.Group)) &&
			(len(kinds) == 0 || slices.Contains(kinds, "*") || slices.Contains(kinds, id.Kind))
	}
	inclusions := s.yaml("resource.inclusions").Maps("")
	return slices.ContainsFunc(s.yaml("resource.exclusions").Maps(""), matches) ||
		slices.ContainsFunc(inclusions, onCluster) && !slices.ContainsFunc(inclusions, matches)
}

// ignoresStatus reports whether comparisons leave out the object's status.
func (s ArgoSettings) ignoresStatus(id manifest.ID) bool {
	switch s.yaml("resource.compareoptions").Get("", "ignoreResourceStatusField") {
	case "none", "off", "false", false:
		return false
	case "crd":
		return id.Kind == "CustomResourceDefinition"
	}
	return true
}

// ignoreRules returns the ignoreDifferences customizations for a kind, from both spellings of the setting.
func (s ArgoSettings) ignoreRules(id manifest.ID) []manifest.Object {
	texts := map[string]string{}
	combined := s.yaml("resource.customizations").Map("")
	for name := range combined {
		texts[name] = combined.Text(name, "ignoreDifferences")
	}
	for key := range manifest.Object(s).Map("data") {
		if name, ok := strings.CutPrefix(key, "resource.customizations.ignoreDifferences."); ok {
			if name == "all" {
				name = "*_*"
			}
			texts[strings.Replace(name, "_", "/", 1)] = s.text(key)
		}
	}
	var rules []manifest.Object
	for name, text := range texts {
		// A name is group/Kind, or Kind for the core group, as an apiVersion is group/version.
		if group, kind := manifest.SplitAPIVersion(name); matchesGlob(group, id.Group) && matchesGlob(kind, id.Kind) {
			rules = append(rules, parseSetting(text).Map(""))
		}
	}
	return rules
}
