package validate

import (
	"fmt"
	"strings"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// Applier is the program that sends objects to the server.
type Applier int

const (
	// Kubectl sends an object as it is written. One with only a generateName is created, not applied.
	Kubectl Applier = iota
	// Flux is kustomize-controller, which removes status and passes most built-in kinds through their Go types.
	Flux
	// HelmClientSide is Helm without server-side apply. It creates an object, and later patches it.
	HelmClientSide
)

// Validator checks objects against one Kubernetes minor. It is safe for
// concurrent use, never changes its input, and compiles each CRD once,
// whatever the number of sets that hold it.
type Validator struct {
	minor   schema.Minor
	applier Applier

	builtins memo.Map[*schema.Builtin, *rules]
	customs  memo.Recent[customKey, *rules]
}

type customKey struct {
	crd     manifest.Digest
	version string
}

// compiledCRDs bounds the memory that a long-lived validator holds.
const compiledCRDs = 2048

// New returns a validator. It does no work until the first object.
func New(minor schema.Minor, applier Applier) *Validator {
	return &Validator{minor: minor, applier: applier, customs: memo.Recent[customKey, *rules]{Limit: compiledCRDs}}
}

// Object says what the server would answer if the object were applied to a
// cluster that has the given CRDs and does not have the object.
func (v *Validator) Object(object manifest.Object, crds *schema.CRDs) Problems {
	return v.run(object, crds, func(r *rules, sent manifest.Object) (Problems, error) { return v.create(r, sent) })
}

// run finds the rules for an object and applies check to it, under the minor's feature gates.
func (v *Validator) run(object manifest.Object, crds *schema.CRDs, check func(*rules, manifest.Object) (Problems, error)) (problems Problems) {
	failed := func(cause any) Problems {
		if isSecret(object, nil) {
			cause = "the cause is not shown for a Secret"
		}
		return Problems{refusal(RulesFailed, nil, fmt.Sprintf("the API server's code fails on this object: %v", cause), "")}
	}
	defer func() {
		if cause := recover(); cause != nil {
			problems = failed(cause)
		}
	}()
	if problems = checkEnvelope(object); problems != nil {
		return problems
	}
	if size(map[string]any(object), true) > maxRequestBytes {
		return Problems{refusal(TooLarge, nil, "the object is larger than the 3 MiB that the API server reads", "")}
	}
	if object.ID().Group == "admissionregistration.k8s.io" {
		apiserver.PrepareAdmission()
	}
	var checkErr error
	err := apiserver.Emulate(int(v.minor), func() {
		r := v.rulesFor(object, crds)
		if r.problem != nil {
			problems = Problems{*r.problem}
			return
		}
		if v.applier == Flux && !schema.IsCRD(object) {
			object = object.Without("status")
		}
		problems, checkErr = check(r, object)
	})
	if err != nil {
		return failed(err)
	}
	if checkErr != nil {
		problems = append(problems, failed(checkErr)...)
	}
	return problems.sorted()
}

func checkEnvelope(object manifest.Object) (problems Problems) {
	for _, key := range []string{"apiVersion", "kind"} {
		if object.Text(key) != "" {
			continue
		}
		problem := refusal(MissingField, manifest.Keys(key), key+" is required", "")
		for written := range object {
			if finding.Closest(written, []string{key}) != "" {
				problem.Hint = "did you mean " + key + " where it says " + written + "?"
			}
		}
		problems = append(problems, problem)
	}
	return problems
}

// create goes on after a wrong type or an unknown field, where the server would stop, to report all that it can.
func (v *Validator) create(r *rules, object manifest.Object) (Problems, error) {
	created := v.applier == HelmClientSide || v.applier == Kubectl && object.Name() == "" && object.Text("metadata", "generateName") != ""
	problems := append(v.checkShape(r, object, created), r.warnings...)
	if !created {
		problems = append(problems, checkApplied(object)...)
	}
	if !created && object.Text("metadata", "uid") != "" {
		problem := refusal(ForbiddenField, manifest.Keys("metadata", "uid"), "with a uid, the object can be applied only where it already exists", "remove it")
		if v.applier == Flux { // on the cluster that it was copied from, it does exist
			problem.Severity = finding.Warning
		}
		problems = append(problems, problem)
	}
	object, later := v.withoutLaterFields(r, object)
	answer, err := r.server.Create(object)
	problems = append(v.asFormerly(r, object, explain(problems, answer, object, r)), later...)
	if r.crd == nil {
		problems = appendSuspicious(problems, object)
	}
	if !problems.Refused() {
		problems = append(problems, checkStoredSize(r, object)...)
	}
	if problems.Refused() {
		return problems, nil // a value that was reported is the likely cause of any error
	}
	return problems, err
}

// checkApplied holds the rules of the apply request itself.
func checkApplied(object manifest.Object) (problems Problems) {
	metadata := object.Map("metadata")
	if name := metadata["name"]; (name == nil || name == "") && (metadata != nil || object["metadata"] == nil) {
		problem := refusal(MissingField, manifest.Keys("metadata", "name"), "name is required", "")
		if metadata["generateName"] != nil {
			problem.Hint = "generateName works only with kubectl create"
		}
		problems = append(problems, problem)
	}
	if metadata.List("managedFields") != nil {
		problems = append(problems, refusal(ForbiddenField, manifest.Keys("metadata", "managedFields"), "an applied object must not have managedFields", "remove them"))
	}
	if version := metadata.Text("resourceVersion"); strings.Trim(version, "0123456789") != "" {
		problems = append(problems, refusal(InvalidValue, manifest.Keys("metadata", "resourceVersion"), "resourceVersion is not one that a server gives", "remove it"))
	}
	return problems
}
