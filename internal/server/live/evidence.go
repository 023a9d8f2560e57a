package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// EvidenceRequest asks for the facts about some fields. It and [Evidence] have
// the form and the meaning that clients of Radar's endpoint expect, so they
// tell less than a verdict rests on.
type EvidenceRequest struct {
	Target
	Paths []string `json:"paths"`
	// Owner, if it has a name, is taken as the owner unchecked.
	Owner *Target `json:"owner"`
}

const maxPaths = 64

// Evidence is what an object and its owner say about who declares some fields.
type Evidence struct {
	UID               string         `json:"uid"`
	ResourceVersion   string         `json:"resourceVersion"`
	Owner             *Target        `json:"owner"`
	Policy            *Policy        `json:"policy"`
	PolicyError       string         `json:"policyError,omitempty"`
	ControllerOwner   manifest.Ref   `json:"controllerOwner,omitzero"`
	OwnerTracksTarget bool           `json:"ownerTracksTarget,omitempty"`
	Paths             []PathEvidence `json:"paths"`
}

// Policy is what an owner does with the object.
type Policy struct {
	guard.SyncPolicy
	RespectIgnoreDifferences bool   `json:"respectIgnoreDifferences,omitempty"`
	ServerSideApply          bool   `json:"serverSideApply,omitempty"`
	Replace                  bool   `json:"replace,omitempty"`
	DriftDetection           string `json:"driftDetection,omitempty"`
	ObjectReconcile          string `json:"objectReconcile,omitempty"`

	// optOut is the annotation behind ObjectReconcile.
	optOut string
}

// Evidence reads an object and its owner.
func (c *Cluster) Evidence(ctx context.Context, q EvidenceRequest) (Evidence, error) {
	if len(q.Paths) > maxPaths {
		return Evidence{}, invalid("there are %d paths, and the limit is %d", len(q.Paths), maxPaths)
	}
	object, _, err := c.read(ctx, q.Target)
	if err != nil {
		return Evidence{}, err
	}
	e := Evidence{UID: object.Text("metadata", "uid"), ResourceVersion: object.Text("metadata", "resourceVersion"), Paths: []PathEvidence{}}
	e.ControllerOwner, _ = guard.Controller(object)
	e.ControllerOwner.Namespace = ""

	owner := guard.Owner{OwnerRef: namedOwner(texts(object.Map("metadata", "labels")), texts(object.Map("metadata", "annotations")))}
	if q.Owner != nil && q.Owner.Name != "" {
		e.Owner, owner.OwnerRef = q.Owner, refOf(*q.Owner)
	} else if owner.Name != "" {
		e.Owner = targetOf(owner.OwnerRef)
	}
	if e.Owner != nil && owner.Kind != guard.Release {
		if owner.Object, err = c.readOwner(ctx, owner.OwnerRef, object.ID()); err != nil {
			e.PolicyError = fmt.Sprintf("%s %s cannot be read: %v", e.Owner.Kind, e.Owner.Name, err)
		} else {
			e.Owner.Namespace, e.Policy = owner.Object.Namespace(), policyOf(&owner, object)
			e.OwnerTracksTarget = owner.Kind == guard.Application && tracks(owner.Object, object.ID())
		}
	}
	fields := newFields(object, owner, e.Policy)
	for i, path := range q.Paths {
		if !slices.Contains(q.Paths[:i], path) {
			e.Paths = append(e.Paths, fields.evidence(path))
		}
	}
	return e, nil
}

func texts(fields manifest.Object) map[string]string {
	out := make(map[string]string, len(fields))
	for key := range fields {
		out[key] = fields.Text(key)
	}
	return out
}

func groupOf(kind guard.Kind) string {
	group, _ := manifest.SplitAPIVersion(kind.APIVersion())
	return group
}

// namedOwner gives the first owner that an object's metadata names, or one without a name.
func namedOwner(labels, annotations map[string]string) guard.OwnerRef {
	for _, kind := range []guard.Kind{guard.HelmRelease, guard.Kustomization} {
		if namespace, name := labels[groupOf(kind)+"/namespace"], labels[groupOf(kind)+"/name"]; namespace != "" && name != "" {
			return guard.OwnerRef{Kind: kind, Namespace: namespace, Name: name}
		}
	}
	if app, _, _ := strings.Cut(annotations[guard.TrackingAnnotation], ":"); app != "" {
		return guard.ApplicationNamed(app)
	}
	if app := labels["argocd.argoproj.io/instance"]; app != "" {
		return guard.OwnerRef{Kind: guard.Application, Name: app}
	}
	if release := annotations["meta.helm.sh/release-name"]; release != "" {
		return guard.OwnerRef{Kind: guard.Release, Namespace: annotations["meta.helm.sh/release-namespace"], Name: release}
	}
	return guard.OwnerRef{}
}

// targetOf writes a release of the helm command as a HelmRelease without a group.
func targetOf(ref guard.OwnerRef) *Target {
	t := &Target{Kind: string(ref.Kind), Group: groupOf(ref.Kind), Namespace: ref.Namespace, Name: ref.Name}
	if ref.Kind == guard.Release {
		t.Kind = string(guard.HelmRelease)
	}
	return t
}

// refOf undoes [targetOf]. What is no owner gets no kind.
func refOf(t Target) guard.OwnerRef {
	ref := guard.OwnerRef{Namespace: t.Namespace, Name: t.Name}
	for _, kind := range ownerKinds {
		if is := targetOf(guard.OwnerRef{Kind: kind}); is.Group == t.Group && (is.Kind == t.Kind || strings.EqualFold(is.Kind+"s", t.Kind)) {
			ref.Kind = kind
		}
	}
	return ref
}

var ownerKinds = []guard.Kind{guard.Application, guard.Kustomization, guard.HelmRelease, guard.Release}

func (c *Cluster) readOwner(ctx context.Context, ref guard.OwnerRef, id manifest.ID) (manifest.Object, error) {
	var found []manifest.Object
	var err error
	switch {
	case ref.Kind == "":
		return nil, errors.New("only an Application, a Kustomization or a HelmRelease, with its API group, can be an owner")
	case ref.Namespace != "":
		found = make([]manifest.Object, 1)
		found[0], err = c.reader.Get(ctx, manifest.Ref{APIVersion: ref.Kind.APIVersion(), Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name})
	case ref.Kind == guard.Application:
		found, err = c.reader.List(ctx, evidence.Query{APIVersion: ref.Kind.APIVersion(), Kind: string(ref.Kind), Name: ref.Name})
		found = slices.DeleteFunc(found, func(app manifest.Object) bool { return !tracks(app, id) })
	default:
		return nil, errors.New("its namespace is not known")
	}
	switch {
	case err != nil:
		return nil, errors.New(advice.Explain(err, advice.Options{}).Summary)
	case len(found) != 1:
		return nil, fmt.Errorf("its namespace is not known, and %d Applications of that name track the object", len(found))
	case found[0] == nil:
		return nil, fmt.Errorf("it was not found in namespace %s", ref.Namespace)
	}
	return found[0], nil
}

// tracks reports whether an Application deploys to its own cluster, and lists the object.
func tracks(app manifest.Object, id manifest.ID) bool {
	destination := app.Map("spec", "destination")
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSuffix(destination.Text("server"), "/"), "https://"), ":")
	return (destination.Text("name") == "in-cluster" || host == "kubernetes.default.svc") &&
		(&guard.Owner{OwnerRef: guard.OwnerRef{Kind: guard.Application}, Object: app}).Holds(id)
}

func policyOf(owner *guard.Owner, object manifest.Object) *Policy {
	p := &Policy{SyncPolicy: *owner.SyncPolicy()}
	optOut := func(name, value, effect string) {
		if key := groupOf(owner.Kind) + "/" + name; p.ObjectReconcile == "" && strings.EqualFold(object.Annotation(key), value) {
			p.ObjectReconcile, p.optOut = effect, key+": "+value
		}
	}
	switch owner.Kind {
	case guard.Application:
		own := owner.Object.Texts("spec", "syncPolicy", "syncOptions")
		all := slices.Concat(own, strings.Fields(strings.ReplaceAll(object.Annotation("argocd.argoproj.io/sync-options"), ",", " ")))
		p.RespectIgnoreDifferences = slices.Contains(own, "RespectIgnoreDifferences=true")
		p.ServerSideApply, p.Replace = slices.Contains(all, "ServerSideApply=true"), slices.Contains(all, "Replace=true")
	case guard.Kustomization:
		optOut("reconcile", "disabled", "ignore")
		optOut("ssa", "Ignore", "ignore")
		optOut("ssa", "IfNotPresent", "if-not-present")
	default:
		p.DriftDetection = cmp.Or(owner.Object.Text("spec", "driftDetection", "mode"), "disabled")
		optOut("driftDetection", "disabled", "ignore")
	}
	return p
}
