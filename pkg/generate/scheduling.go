package generate

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// mainContainer is the container that plain resources are for, where there is one.
const mainContainer = "main"

func workloadKinds() []string {
	return []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}
}

func podSpecKeys(kind string) []string {
	if kind == "CronJob" {
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	return []string{"spec", "template", "spec"}
}

type workload struct {
	Manifest
	containers []string
}

func appendWorkload(workloads []workload, m Manifest) []workload {
	if !slices.Contains(workloadKinds(), m.Kind()) || m.APIVersion() != wellKnown()[m.Kind()] {
		return workloads
	}
	w := workload{Manifest: m}
	for _, container := range m.Map(podSpecKeys(m.Kind())...).Maps("containers") {
		w.containers = append(w.containers, container.Text("name"))
	}
	return append(workloads, w)
}

// named reports whether a name under scheduling.workloads means this workload.
func (p *part) named(w workload, name string) bool {
	return name == w.PatchName || name == w.Name() || name == p.expand(w.Name())
}

// schedulingPatches gives the patches for all workloads, then those for named ones.
func (p *part) schedulingPatches() []any {
	s := p.Scheduling()
	if s == nil {
		return nil
	}
	patches := p.place(s.Placement, workloadKinds(), "")
	for _, name := range s.WorkloadNames {
		kinds := workloadKinds()
		if kind := s.Workloads[name].Kind; kind != "" {
			kinds = []string{kind}
		}
		patches = append(patches, p.place(s.Workloads[name].Placement, kinds, name)...)
	}
	return patches
}

// place gives a patch for each kind, for the workloads of one name or else for all.
// A patch that names a container would add it where it is missing, so then each
// workload gets its resources in a patch of its own.
func (p *part) place(placement project.Placement, kinds []string, name string) []any {
	pod := podSpec(placement)
	containers := containerPatches(placement, mainContainer, nil)
	var patches []any
	for _, kind := range kinds {
		target := name
		var matched []workload
		for _, w := range p.survey.workloads {
			if w.Kind() == kind && (name == "" || p.named(w, name)) {
				matched = append(matched, w)
				p.checkTolerations(w, pod)
				if name != "" {
					target = w.PatchName
				}
			}
		}
		fit := !slices.ContainsFunc(matched, func(w workload) bool {
			return len(containerPatches(placement, mainContainer, w.containers)) < len(containers)
		})
		if fit {
			patches = p.appendPodPatch(patches, kind, target, pod, containers)
			continue
		}
		patches = p.appendPodPatch(patches, kind, target, pod, nil)
		for _, w := range matched {
			patches = p.appendPodPatch(patches, kind, w.PatchName, nil, containerPatches(placement, w.primary(), w.containers))
		}
	}
	return patches
}

// primary is main, or else the first container, as for kubectl logs.
func (w workload) primary() string {
	if len(w.containers) == 0 || slices.Contains(w.containers, mainContainer) {
		return mainContainer
	}
	return w.containers[0]
}

func (p *part) appendPodPatch(patches []any, kind, name string, pod manifest.Object, containers []any) []any {
	if len(containers) > 0 {
		pod = pod.With(containers, "containers")
	}
	if len(pod) == 0 {
		return patches
	}
	content := manifest.Object{
		"apiVersion": wellKnown()[kind], "kind": kind, "metadata": map[string]any{"name": cmp.Or(name, "placeholder")},
	}.With(map[string]any(pod), podSpecKeys(kind)...)
	target := map[string]any{"kind": kind}
	set(target, "name", anyOf([]string{name}))
	return append(patches, p.result.generator.patch(map[string]any(content), target))
}

// podSpec gives all of a placement but its containers, and leaves out what is empty.
func podSpec(placement project.Placement) manifest.Object {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	pod := manifest.Object(data(&placement))
	affinity := pod.Map("affinity")
	if node := affinity.Map("nodeAffinity"); node[required] != nil {
		node[required] = map[string]any{"nodeSelectorTerms": node[required]}
	}
	maps.DeleteFunc(affinity, func(key string, _ any) bool { return len(affinity.Map(key)) == 0 })
	if len(affinity) == 0 {
		delete(pod, "affinity")
	}
	return pod
}

// containerPatches gives plain resources to the primary container, unless it has its
// own under containers. If present is not nil, only those containers are listed.
func containerPatches(placement project.Placement, primary string, present []string) []any {
	names := placement.ContainerNames
	if !placement.Resources.Empty() {
		names = append([]string{primary}, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == primary })...)
	}
	var list []any
	for _, name := range names {
		resources := placement.Containers[name].Resources
		if resources.Empty() && name == primary {
			resources = placement.Resources
		}
		if !resources.Empty() && (present == nil || slices.Contains(present, name)) {
			list = append(list, map[string]any{"name": name, "resources": data(&resources)})
		}
	}
	return list
}

// checkTolerations warns where a patch takes a toleration away: it replaces the whole list.
func (p *part) checkTolerations(w workload, pod manifest.Object) {
	given := pod.List("tolerations")
	if len(given) == 0 {
		return
	}
	keys := append(podSpecKeys(w.Kind()), "tolerations")
	for i, own := range w.List(keys...) {
		if !slices.ContainsFunc(given, func(t any) bool { return reflect.DeepEqual(t, own) }) {
			f := w.remark(finding.Warning, ReplacedTolerations, manifest.Keys(keys...).Index(i),
				"repeat it under scheduling.tolerations, or under scheduling.workloads for this workload alone",
				"this toleration is lost, because the cluster's scheduling replaces the whole list")
			f.SetAt = p.Where("scheduling", "tolerations").Position()
			p.report(f)
		}
	}
}

// checkScheduling warns of the workloads and containers that a block names and none of its units has.
func (r *Result) checkScheduling(parts []*part) {
	reach := map[*project.Scheduling][]*part{}
	for _, p := range parts {
		for _, block := range p.SchedulingBlocks() {
			reach[block] = append(reach[block], p)
		}
	}
	for block, parts := range reach {
		if slices.ContainsFunc(parts, func(p *part) bool { return p.survey.Unknown }) {
			continue
		}
		r.checkNames(block.Place, parts, block.Placement, "")
		for name, w := range block.Workloads {
			r.checkNames(block.At("workloads", name), parts, w.Placement, name)
		}
	}
}

func (r *Result) checkNames(at project.Place, parts []*part, placement project.Placement, name string) {
	if name == "" && len(placement.Containers) == 0 {
		return
	}
	var workloads, containers []string
	found := name == ""
	for _, p := range parts {
		for _, w := range p.survey.workloads {
			workloads = append(workloads, p.expand(w.Name()))
			if name == "" || p.named(w, name) {
				found, containers = true, append(containers, w.containers...)
			}
		}
	}
	const charts = "remove it; scheduling does not reach into Helm charts"
	if !found {
		r.add(at.Report(finding.Warning, UnmatchedScheduling, project.Suggest(name, workloads, charts), "there is no workload %s to schedule", name))
		return
	}
	for container := range placement.Containers {
		if !slices.Contains(containers, container) {
			r.add(at.At("containers", container).Report(finding.Warning, UnmatchedScheduling, project.Suggest(container, containers, charts),
				"there is no container %s to give resources to", container))
		}
	}
}
