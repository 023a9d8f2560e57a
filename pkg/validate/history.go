package validate

import (
	"fmt"
	"slices"
	"strings"

	utilvalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// change is a rule in which older servers differ from the linked code, and that no feature gate brings back.
type change struct {
	// since is the first minor that has today's rule.
	since schema.Minor
	// kind is empty for a field of any pod spec, and field is then named from there.
	kind, field string
	was         formerly
	// only, if set, picks the values that the change concerns.
	only func(value any) bool
}

// formerly is what a server did with a field before a change.
type formerly int

const (
	dropped formerly = iota
	refused
	unchecked
	immutable
)

// changes were found by sending a range of values for every field to a server of each minor.
var changes = slices.Concat([]change{
	{30, "PriorityLevelConfiguration", "spec.limited.nominalConcurrencyShares", refused, func(v any) bool { return v == int64(0) }},
	{30, "CSIDriver", "spec.fsGroupPolicy", immutable, nil},
	{30, "CSIDriver", "spec.podInfoOnMount", immutable, nil},
	{31, "Job", "spec.successPolicy", dropped, nil},
	{31, "Service", "spec.trafficDistribution", dropped, nil},
	{33, "StatefulSet", "spec.revisionHistoryLimit", immutable, nil},
	{33, "StatefulSet", "spec.serviceName", unchecked, nil},
	{33, "", "dnsConfig.searches[*]", refused, isRelaxedSearch},
	{33, "", "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*].matchExpressions[*].values[*]", unchecked, nil},
	{34, "", "containers[*].restartPolicy", refused, nil},
	{34, "", "initContainers[*].restartPolicy", refused, func(v any) bool { return v != "Always" }},
	{34, "StatefulSet", "spec.volumeClaimTemplates[*].spec", unchecked, nil},
	{34, "HorizontalPodAutoscaler", "spec.scaleTargetRef", unchecked, func(v any) bool {
		target, _ := v.(map[string]any)
		return manifest.Object(target).Kind() != "" && manifest.Object(target).Text("name") != ""
	}},
}, sleepChanges())

// settled is the first minor that no change concerns.
const settled schema.Minor = 34

func sleepChanges() (all []change) {
	noTime := func(v any) bool {
		sleep, _ := v.(map[string]any)
		return sleep["seconds"] == nil || sleep["seconds"] == int64(0)
	}
	for _, list := range []string{"initContainers", "containers"} {
		for _, hook := range []string{"postStart", "preStop"} {
			field := list + "[*].lifecycle." + hook + ".sleep"
			all = append(all, change{30, "", field, dropped, nil}, change{33, "", field, refused, noTime})
		}
	}
	return all
}

func isRelaxedSearch(value any) bool {
	text, _ := value.(string)
	return text == "." || strings.Contains(text, "_") && len(utilvalidation.IsDNS1123SubdomainWithUnderscore(strings.TrimSuffix(text, "."))) == 0
}

// eachChange visits the fields of a built-in object that the validator's minor treats in a former way.
func (v *Validator) eachChange(r *rules, object manifest.Object, was formerly, visit func(manifest.Path, schema.Minor)) {
	if v.minor >= settled || r.crd != nil {
		return
	}
	for _, c := range changes {
		if v.minor >= c.since || c.was != was || c.kind != "" && c.kind != object.Kind() {
			continue
		}
		field := c.field
		if c.kind == "" {
			field = strings.Join(append(podSpecKeys(object), field), ".")
		}
		pattern, _ := manifest.ParsePattern(field) // each is written above
		for path, value := range pattern.In(object) {
			if value != nil && (c.only == nil || c.only(value)) {
				visit(path, c.since)
			}
		}
	}
}

// withoutLaterFields takes out of an object what the validator's minor has in its schema, and drops.
func (v *Validator) withoutLaterFields(r *rules, object manifest.Object) (sent manifest.Object, problems Problems) {
	sent = object
	v.eachChange(r, object, dropped, func(path manifest.Path, since schema.Minor) {
		sent = sent.Replace(path, nil)
		problems = append(problems, Problem{finding.Warning, DroppedField, path, "the server drops " + subject(path) + " silently", v.needs(since)})
	})
	return sent, problems
}

// asFormerly turns the problems of a new object into those that the validator's minor has with it.
func (v *Validator) asFormerly(r *rules, object manifest.Object, problems Problems) Problems {
	v.eachChange(r, object, refused, func(path manifest.Path, since schema.Minor) {
		problems = slices.DeleteFunc(problems, func(p Problem) bool { return p.Code == DroppedField && slices.Equal(p.Path, path) })
		problems = append(problems, refusal(InvalidValue, path, subject(path)+showAt(object, path)+" is not allowed here", v.needs(since)))
	})
	v.eachChange(r, object, unchecked, func(path manifest.Path, since schema.Minor) {
		for i, p := range problems {
			if p.Path.HasPrefix(path) && p.Severity == finding.Error && p.Code != UnknownField && p.Code != WrongType {
				problems[i].Severity, problems[i].Hint = finding.Warning, fmt.Sprintf("Kubernetes %s takes it, but %s and later do not", v.minor, since)
			}
		}
	})
	return problems
}

// formerlyImmutable reports the changes between two manifests that only later minors allow.
func (v *Validator) formerlyImmutable(r *rules, old, object manifest.Object) (problems Problems) {
	compare := func(path manifest.Path, since schema.Minor) {
		// These fill in defaults. An object that does not decode has been reported.
		live, _ := r.server.Live(old)
		next, _ := r.server.Live(object)
		before, _ := path.In(live)
		if after, _ := path.In(next); before != after {
			problems = append(problems, refusal(ImmutableField, path, subject(path)+" cannot be changed", v.needs(since)))
		}
	}
	v.eachChange(r, object, immutable, compare)
	if !isLive(old) {
		v.eachChange(r, old, immutable, compare)
	}
	return problems
}

func (v *Validator) needs(since schema.Minor) string {
	return fmt.Sprintf("it needs Kubernetes %s or later, not %s", since, v.minor)
}
