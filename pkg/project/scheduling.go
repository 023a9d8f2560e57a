package project

import (
	"cmp"
	"maps"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Scheduling says where workloads run. It may stand on a cluster, an entry and
// an override, which merge in that order.
type Scheduling struct {
	Place
	Placement
	Workloads map[string]Workload `key:"workloads" doc:"Settings for single workloads, by name."`
	Disabled  *bool               `key:"disabled" doc:"Apply no scheduling at all."`
	// WorkloadNames has the keys of Workloads in the order that they are written.
	WorkloadNames []string
}

// Workload is the scheduling of the workloads of one name.
type Workload struct {
	Kind string `key:"kind" enum:"Deployment|StatefulSet|DaemonSet|Job|CronJob"`
	Placement
}

// Placement is what goes into a pod spec.
type Placement struct {
	NodeSelector   map[string]string    `key:"node_selector" json:"nodeSelector,omitempty" doc:"Merged by key."`
	Tolerations    []Toleration         `key:"tolerations" json:"tolerations,omitempty" doc:"Replaced whole; [] clears."`
	Affinity       *Affinity            `key:"affinity" json:"affinity,omitempty" doc:"Replaced whole; {} clears."`
	TopologySpread []Spread             `key:"topology_spread" json:"topologySpreadConstraints,omitempty" doc:"Replaced whole; [] clears."`
	PriorityClass  string               `key:"priority_class" json:"priorityClassName,omitempty"`
	Resources      Resources            `key:"resources" json:"-" doc:"For the container called main, or else the first. Merged by key."`
	Containers     map[string]Container `key:"containers" json:"-" doc:"Resources of containers, by name."`
	// ContainerNames has the keys of Containers in the order that they are written.
	ContainerNames []string `json:"-"`
}

func (s *Scheduling) check(d *decoder, doc manifest.Document) {
	s.Placement.check(d, doc)
	s.WorkloadNames = keysOf(doc.Field("workloads"))
}

func (p *Placement) check(_ *decoder, doc manifest.Document) {
	p.ContainerNames = keysOf(doc.Field("containers"))
}

func keysOf(doc manifest.Document) []string {
	var keys []string
	for _, entry := range doc.Entries() {
		keys = append(keys, entry.Key.Text())
	}
	return union(nil, keys)
}

// union returns a list of the names in base, and then the others in later.
func union(base, later []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(base, later), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// Container is the settings of one container.
type Container struct {
	Resources Resources `key:"resources"`
}

// Resources are a container's requests and limits.
type Resources struct {
	Requests map[string]string `key:"requests" json:"requests,omitempty"`
	Limits   map[string]string `key:"limits" json:"limits,omitempty"`
}

// Empty reports whether there is neither a request nor a limit.
func (r Resources) Empty() bool { return len(r.Requests)+len(r.Limits) == 0 }

// Toleration lets pods run on tainted nodes.
type Toleration struct {
	Key      *string `key:"key" json:"key,omitempty"`
	Operator string  `key:"operator" enum:"Equal|Exists" json:"operator,omitempty"`
	Value    *string `key:"value" json:"value,omitempty"`
	Effect   string  `key:"effect" enum:"NoSchedule|PreferNoSchedule|NoExecute" json:"effect,omitempty"`
	Seconds  *int64  `key:"toleration_seconds" json:"tolerationSeconds,omitempty"`
}

// Affinity draws pods to nodes and to or from other pods.
type Affinity struct {
	Node    NodeAffinity `key:"node" json:"nodeAffinity"`
	Pod     PodAffinity  `key:"pod" json:"podAffinity"`
	PodAnti PodAffinity  `key:"pod_anti" json:"podAntiAffinity"`
}

// NodeAffinity selects nodes.
type NodeAffinity struct {
	Required  []NodeTerm      `key:"required" json:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`
	Preferred []PreferredNode `key:"preferred" json:"preferredDuringSchedulingIgnoredDuringExecution,omitempty"`
}

// NodeTerm is one way for a node to match.
type NodeTerm struct {
	MatchExpressions []Expression `key:"match_expressions" json:"matchExpressions,omitzero"`
	MatchFields      []Expression `key:"match_fields" json:"matchFields,omitzero"`
}

// PreferredNode weighs a node term.
type PreferredNode struct {
	Weight     int64    `key:"weight,required" min:"1" max:"100" json:"weight"`
	Preference NodeTerm `key:"preference,required" json:"preference"`
}

// PodAffinity selects other pods.
type PodAffinity struct {
	Required  []PodTerm      `key:"required" json:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`
	Preferred []PreferredPod `key:"preferred" json:"preferredDuringSchedulingIgnoredDuringExecution,omitempty"`
}

// PodTerm is a set of pods and the topology that they share.
type PodTerm struct {
	TopologyKey       string    `key:"topology_key,required" json:"topologyKey"`
	LabelSelector     *Selector `key:"label_selector" json:"labelSelector,omitempty"`
	Namespaces        []string  `key:"namespaces" json:"namespaces,omitzero"`
	NamespaceSelector *Selector `key:"namespace_selector" json:"namespaceSelector,omitempty"`
}

// PreferredPod weighs a pod term.
type PreferredPod struct {
	Weight int64   `key:"weight,required" min:"1" max:"100" json:"weight"`
	Term   PodTerm `key:"pod_affinity_term,required" json:"podAffinityTerm"`
}

// Selector matches labels.
type Selector struct {
	MatchLabels      map[string]string `key:"match_labels" json:"matchLabels,omitzero"`
	MatchExpressions []Expression      `key:"match_expressions" json:"matchExpressions,omitzero"`
}

// Expression tests one label or field.
type Expression struct {
	Key      string   `key:"key,required" json:"key"`
	Operator string   `key:"operator,required" enum:"In|NotIn|Exists|DoesNotExist|Gt|Lt" json:"operator"`
	Values   []string `key:"values" json:"values,omitzero"`
}

// Spread is a topology spread constraint.
type Spread struct {
	MaxSkew           int64     `key:"max_skew,required" min:"1" json:"maxSkew"`
	TopologyKey       string    `key:"topology_key,required" json:"topologyKey"`
	WhenUnsatisfiable string    `key:"when_unsatisfiable,required" enum:"DoNotSchedule|ScheduleAnyway" json:"whenUnsatisfiable"`
	LabelSelector     *Selector `key:"label_selector" json:"labelSelector,omitempty"`
	MinDomains        int64     `key:"min_domains" min:"1" json:"minDomains,omitempty"`
	MatchLabelKeys    []string  `key:"match_label_keys" json:"matchLabelKeys,omitzero"`
}

// SchedulingBlocks returns the blocks that bear on the unit, weakest first.
func (u *Unit) SchedulingBlocks() []*Scheduling {
	var blocks []*Scheduling
	for _, block := range []*Scheduling{u.deployment.Cluster.Spec.Scheduling, u.Entry.Scheduling, u.Override.Scheduling} {
		if block != nil {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// Scheduling returns the unit's merged scheduling, or nil if it has none or it is disabled.
func (u *Unit) Scheduling() *Scheduling {
	var merged *Scheduling
	for _, block := range u.SchedulingBlocks() {
		if merged == nil {
			merged = block
			continue
		}
		merged = &Scheduling{
			Place:         block.Place,
			Placement:     merged.overlaid(block.Placement),
			Disabled:      cmp.Or(block.Disabled, merged.Disabled),
			WorkloadNames: union(merged.WorkloadNames, block.WorkloadNames),
			Workloads: mergeMaps(merged.Workloads, block.Workloads, func(w, later Workload) Workload {
				return Workload{cmp.Or(later.Kind, w.Kind), w.overlaid(later.Placement)}
			}),
		}
	}
	if merged == nil || isTrue(merged.Disabled, false) {
		return nil
	}
	return merged
}

func (p Placement) overlaid(later Placement) Placement {
	p.NodeSelector = overlayMap(p.NodeSelector, later.NodeSelector)
	if later.Tolerations != nil {
		p.Tolerations = later.Tolerations
	}
	if later.TopologySpread != nil {
		p.TopologySpread = later.TopologySpread
	}
	p.Affinity = cmp.Or(later.Affinity, p.Affinity)
	p.PriorityClass = cmp.Or(later.PriorityClass, p.PriorityClass)
	p.Resources = p.Resources.overlaid(later.Resources)
	p.ContainerNames = union(p.ContainerNames, later.ContainerNames)
	p.Containers = mergeMaps(p.Containers, later.Containers, func(c, later Container) Container {
		return Container{c.Resources.overlaid(later.Resources)}
	})
	return p
}

func (r Resources) overlaid(later Resources) Resources {
	return Resources{overlayMap(r.Requests, later.Requests), overlayMap(r.Limits, later.Limits)}
}

func overlayMap(base, later map[string]string) map[string]string {
	return mergeMaps(base, later, func(_, value string) string { return value })
}

// mergeMaps changes neither map, but may return one of them.
func mergeMaps[V any](base, later map[string]V, merge func(base, later V) V) map[string]V {
	if len(base) == 0 {
		return later
	}
	merged := maps.Clone(base)
	for key, value := range later {
		merged[key] = merge(base[key], value)
	}
	return merged
}
