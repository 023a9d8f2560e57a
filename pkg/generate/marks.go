package generate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

const (
	// pruneKey, with the value disabled, is the mark that Flux obeys.
	pruneKey = kustomizeGroup + "/prune"
	// keepKey, with the value keep, is the mark that Helm obeys.
	keepKey = "helm.sh/resource-policy"
	// PreserveLabel is on every marked object, so that people can find them. It protects nothing.
	PreserveLabel = "kustodian.io/preserve"
	// notHashed leaves out generator output with a hash in its name, which would pile up.
	notHashed = "internal.config.kubernetes.io/needsHashSuffix!=enabled"

	helmGroup = "helm.toolkit.fluxcd.io"
)

// flagged reports whether an object has one of Flux's switches, as a label or an annotation.
func flagged(o manifest.Object, key, value string) bool {
	return strings.EqualFold(o.Annotation(key), value) || strings.EqualFold(o.Label(key), value)
}

func marked(o manifest.Object) bool { return flagged(o, pruneKey, "disabled") }

// skipSwitch names the switch, if any, that keeps Flux from applying an object over a live one.
func skipSwitch(o manifest.Object) string {
	const reconcile, ssa = kustomizeGroup + "/reconcile", kustomizeGroup + "/ssa"
	switch {
	case flagged(o, reconcile, "disabled"):
		return reconcile
	case flagged(o, ssa, "Ignore"), flagged(o, ssa, "IfNotPresent"):
		return ssa
	}
	return ""
}

func markedMetadata(name, key, value string) map[string]any {
	return map[string]any{
		"name":        name,
		"annotations": map[string]any{key: value},
		"labels":      map[string]any{PreserveLabel: "true"},
	}
}

// patch makes an item of spec.patches from its content.
func (g *Generator) patch(content any, target map[string]any) map[string]any {
	text := g.texts.Get(manifest.Sum(content), func() string { return string(g.encoder.Append(nil, content)) })
	return map[string]any{"patch": text, "target": target}
}

// mark makes a patch that annotates its targets. The kind and name in its text
// are placeholders, without which kustomize cannot read it.
func (g *Generator) mark(key, value string, target map[string]any) map[string]any {
	return g.patch(map[string]any{"apiVersion": "v1", "kind": "Any", "metadata": markedMetadata("any", key, value)}, target)
}

// markPatch has Flux keep the given kinds, and the Namespaces whose deletion would take them along.
func (g *Generator) markPatch(kinds []string) any {
	pattern := anyOf(withKind(kinds, "Namespace"))
	return g.marks.Get(pattern, func() any {
		return g.mark(pruneKey, "disabled", map[string]any{"kind": pattern, "annotationSelector": notHashed})
	})
}

func withKind(kinds []string, kind string) []string {
	if slices.Contains(kinds, kind) {
		return kinds
	}
	return append(slices.Clip(kinds), kind)
}

// anyOf gives a pattern for a patch's target, which kustomize reads as an anchored regular expression.
func anyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return strings.Join(quoted, "|")
}

// keepPatch gives HelmReleases a last post-renderer that has Helm keep the given
// kinds. With no names it is for all of them. JSON patches cannot append to a
// list that may be absent, so the caller says whether these have one.
func (g *Generator) keepPatch(kinds, names []string, haveList bool) any {
	kinds = withKind(kinds, "Namespace")
	if slices.ContainsFunc(kinds, isCustom) {
		kinds = withKind(kinds, kindCRD) // which of a chart's CRDs define them cannot be told from here
	}
	renderer := map[string]any{"kustomize": map[string]any{
		"patches": []any{g.mark(keepKey, "keep", map[string]any{"kind": anyOf(kinds)})},
	}}
	const list = "/spec/postRenderers"
	operations := []any{map[string]any{"op": "add", "path": list + "/-", "value": renderer}}
	if !haveList {
		// If the author adds a list and does not generate again, the test stops the
		// build. Otherwise the author's post-renderers would be replaced silently.
		operations = []any{
			map[string]any{"op": "test", "path": list, "value": nil},
			map[string]any{"op": "add", "path": list, "value": []any{renderer}},
		}
	}
	target := map[string]any{"group": helmGroup, "kind": "HelmRelease"}
	set(target, "name", anyOf(names))
	return g.patch(operations, target)
}

// markedKinds returns the kinds that a list of patches gives an annotation to, as [Generator.mark] does.
func markedKinds(patches []manifest.Object, key, value string) []string {
	var kinds []string
	for _, patch := range patches {
		docs, _ := manifest.Parse("", []byte(patch.Text("patch")))
		target := patch.Map("target")
		narrowed := target.Text("name")+target.Text("namespace")+target.Text("labelSelector") != "" ||
			!slices.Contains([]string{"", notHashed}, target.Text("annotationSelector"))
		if len(docs) == 1 && !narrowed && docs[0].Field("metadata", "annotations", key).Text() == value {
			kinds = append(kinds, strings.Split(target.Text("kind"), "|")...)
		}
	}
	return kinds
}

// PreservedKinds returns the kinds that a generated Flux Kustomization marks for
// Flux to keep, Namespace among them. It needs no project, so it works on committed output.
func PreservedKinds(kustomization manifest.Object) []string {
	return markedKinds(kustomization.Maps("spec", "patches"), pruneKey, "disabled")
}

// keptKinds returns the kinds that a HelmRelease's post-renderers have Helm keep.
func keptKinds(release manifest.Object) []string {
	var kinds []string
	for _, renderer := range release.Maps("spec", "postRenderers") {
		kinds = append(kinds, markedKinds(renderer.Maps("kustomize", "patches"), keepKey, "keep")...)
	}
	return kinds
}
