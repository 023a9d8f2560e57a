package fleet

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// AccessDenied is the code for a reference that a controller's flags forbid.
const AccessDenied finding.Code = "access-denied"

// The flags of Flux's multi-tenancy lockdown.
const (
	noCrossNamespaceRefs = "--no-cross-namespace-refs"
	noRemoteBases        = "--no-remote-bases"
)

// lockdown finds the references that the cluster's controllers refuse.
func (c *inspection) lockdown() []finding.Finding {
	type controller struct{ home, name string }
	var findings []finding.Finding
	known := map[controller]map[string]bool{}
	flagsOf := func(home, name string) map[string]bool {
		key := controller{home, name}
		if known[key] == nil {
			known[key] = c.controllerFlags(home, name)
		}
		return known[key]
	}
	for _, object := range c.objects {
		if name, field := sourceReference(object); name != "" && flagsOf(object.Owner.Target, name)[noCrossNamespaceRefs] {
			f := object.Finding(finding.Error, AccessDenied, field, "refers to a source in another namespace, but "+name+" runs with "+noCrossNamespaceRefs)
			f.Hint = "declare the source in the namespace " + object.Ref.Namespace
			findings = append(findings, f)
		}
	}
	for _, owner := range c.Owners {
		for _, url := range slices.Sorted(maps.Keys(owner.Bases)) {
			// Only a base in Git has a folder. A file that is named by its URL is still allowed.
			if _, folder := fetch.Base(url); folder != "" && flagsOf(owner.Home, "kustomize-controller")[noRemoteBases] {
				f := owner.Finding(finding.Error, AccessDenied, nil, "this is a remote base, but kustomize-controller runs with "+noRemoteBases)
				f.Position, f.Hint = owner.Bases[url], "apply it with a GitRepository and a Kustomization of its own"
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// sourceReference gives the field by which an object names a source in another namespace, and the controller that reads it.
func sourceReference(object *render.Object) (controller string, field manifest.Path) {
	var keys []string
	switch id := object.Ref.ID(); {
	case id.Is(render.KustomizeGroup, "Kustomization"):
		controller, keys = "kustomize-controller", []string{"spec", "sourceRef", "namespace"}
	case id.Is(render.HelmGroup, "HelmRelease") && object.Data.Map("spec", "chartRef") != nil:
		controller, keys = "helm-controller", []string{"spec", "chartRef", "namespace"}
	case id.Is(render.HelmGroup, "HelmRelease"):
		controller, keys = "helm-controller", []string{"spec", "chart", "spec", "sourceRef", "namespace"}
	default:
		return "", nil
	}
	namespace, field := object.Data.Text(keys...), manifest.Keys(keys...)
	if namespace == "" || object.Ref.Namespace == "" || namespace == object.Ref.Namespace ||
		object.IsUnknown(field) || object.IsUnknown(manifest.Keys("metadata", "namespace")) {
		return "", nil
	}
	return controller, field
}

// controllerFlags gives the lockdown flags that are on in every shard of a controller.
func (c *inspection) controllerFlags(home, name string) map[string]bool {
	var shards []string
	for _, deployment := range c.List(home, "apps", "Deployment") {
		for _, container := range deployment.Data.Maps("spec", "template", "spec", "containers") {
			if strings.Contains(container.Text("image"), name) {
				shards = append(shards, strings.Join(container.Texts("args"), " "))
			}
		}
	}
	instances := slices.Concat(c.List(home, render.OperatorGroup, "FluxInstance"), c.List(home, render.HelmGroup, "HelmRelease"))
	if home == "" {
		instances = append(instances, c.Start.Present...)
	}
	for _, object := range instances {
		if spec, _ := render.InstanceSpec(object.Data); spec != nil {
			shards = append(shards, instanceArguments(spec, name))
		}
	}
	flags := map[string]bool{}
	for _, flag := range []string{noCrossNamespaceRefs, noRemoteBases} {
		flags[flag] = len(shards) > 0 && !slices.ContainsFunc(shards, func(arguments string) bool { return !isFlagOn(arguments, flag) })
	}
	return flags
}

// instanceArguments gives a text that has the arguments which Flux Operator adds to a controller, in order.
func instanceArguments(spec manifest.Object, controller string) string {
	var parts []string
	if spec.Bool("cluster", "multitenant") {
		parts = append(parts, noCrossNamespaceRefs, noRemoteBases)
	}
	for _, patch := range spec.Maps("kustomize", "patches") {
		name := patch.Text("target", "name")
		if fits, _ := regexp.MatchString("^(?:"+name+")$", controller); fits || name == "" && patch.Map("target") != nil {
			parts = append(parts, patch.Text("patch"))
		}
	}
	return strings.Join(parts, " ")
}

var booleanFlag = regexp.MustCompile(`(--[a-z-]+)(?:=(\w+))?`)

// isFlagOn reads a boolean flag, of which the last use counts.
func isFlagOn(arguments, flag string) (on bool) {
	for _, m := range booleanFlag.FindAllStringSubmatch(arguments, -1) {
		if m[1] == flag {
			value, _ := strconv.ParseBool(m[2])
			on = value || m[2] == ""
		}
	}
	return on
}
