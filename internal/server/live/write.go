package live

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// Proposal is a write to one object: exactly one of Manifest, Patch, Replicas and Delete.
type Proposal struct {
	Target
	// Manifest is an edit of [Object.YAML], and Basis that object's.
	Manifest string `json:"manifest"`
	Basis    string `json:"basis"`
	// Patch is a JSON merge patch.
	Patch        map[string]any `json:"patch"`
	Replicas     *int32         `json:"replicas"`
	Delete       bool           `json:"delete"`
	FieldManager string         `json:"fieldManager"`
}

const defaultManager = "keelson"

// Review is what would become of a write.
type Review struct {
	Verdict guard.Verdict `json:"verdict"`
	// Acknowledgment stands for this verdict, on this write, at this resource version.
	Acknowledgment string `json:"acknowledgment"`
	// Before and After are the object as [Object.YAML] shows it. A delete has no After.
	Before string `json:"before"`
	After  string `json:"after"`
	// Forbidden says why the caller may not make the write. The verdict then rests on no dry run.
	Forbidden *advice.Advice `json:"forbidden,omitempty"`
}

// Confirmation is a proposal that has been reviewed.
type Confirmation struct {
	Proposal
	ResourceVersion string `json:"resourceVersion"`
	Acknowledgment  string `json:"acknowledgment"`
}

// Written is a write that was made.
type Written struct {
	Verdict guard.Verdict `json:"verdict"`
	// ResourceVersion is the new one. A delete has none.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// attempt is one write to an object as it was read. The server refuses it once the object has changed.
type attempt struct {
	*subject
	cluster *Cluster
	// patch is nil for a delete.
	patch                []byte
	manager, subresource string
}

// Review judges a write, and asks the cluster by a dry run whether it would take it.
func (c *Cluster) Review(ctx context.Context, p Proposal) (review *Review, err error) {
	// A controller may write the status between the reading and the dry run.
	for range 3 {
		var a *attempt
		if a, err = c.prepare(ctx, p); err != nil {
			return nil, err
		}
		if review, err = a.review(ctx, p); err == nil {
			return review, nil
		}
		stale := apierrors.IsConflict(err)
		if err = a.refused(err); !stale {
			break
		}
	}
	return nil, err
}

// Write judges a write again, and makes it only if the object and the verdict are those that were reviewed.
func (c *Cluster) Write(ctx context.Context, w Confirmation) (Written, error) {
	if w.ResourceVersion == "" {
		return Written{}, invalid("resourceVersion is required: take it from the verdict")
	}
	a, err := c.prepare(ctx, w.Proposal)
	if err != nil {
		return Written{}, err
	}
	review, err := a.review(ctx, w.Proposal)
	if err != nil {
		return Written{}, a.refused(err)
	}
	refuse := func(status int, message string) (Written, error) {
		return Written{}, &Error{Status: status, Message: message, Review: review}
	}
	switch {
	case w.ResourceVersion != a.version():
		return refuse(http.StatusConflict, "The object has changed since this write was reviewed. Nothing was written.")
	case w.Acknowledgment != "" && w.Acknowledgment != review.Acknowledgment:
		return refuse(http.StatusConflict, "The acknowledgment is for another verdict or another write. Nothing was written.")
	case w.Acknowledgment == "" && review.Verdict.RequiresAck:
		return refuse(http.StatusPreconditionRequired, "This write needs an acknowledgment of its verdict. Nothing was written.")
	}
	stored, err := a.send(ctx, nil)
	if err != nil {
		return Written{}, a.refused(err)
	}
	return Written{review.Verdict, stored.Text("metadata", "resourceVersion")}, nil
}

func (c *Cluster) prepare(ctx context.Context, p Proposal) (*attempt, error) {
	given := []bool{p.Manifest != "", p.Patch != nil, p.Replicas != nil, p.Delete}
	if len(slices.DeleteFunc(given, func(is bool) bool { return !is })) != 1 {
		return nil, invalid("give exactly one of manifest, patch, replicas and delete")
	}
	s, err := c.subject(ctx, p.Target)
	if err != nil {
		return nil, err
	}
	a := &attempt{subject: s, cluster: c, manager: cmp.Or(p.FieldManager, defaultManager)}
	patch := manifest.Object(p.Patch)
	switch {
	case p.Delete:
		return a, nil
	case p.Replicas != nil && !s.kind.Scalable:
		return nil, invalid("a %s cannot be scaled", s.kind.Kind)
	case p.Replicas != nil:
		patch, a.subresource = patch.With(int64(*p.Replicas), "spec", "replicas"), "scale"
	case p.Manifest != "":
		if patch, err = s.patchFor(p); err != nil {
			return nil, err
		}
	}
	a.patch, err = json.Marshal(patch.With(s.version(), "metadata", "resourceVersion"))
	return a, err
}

// patchFor gives the merge patch that makes only the changes of an edited manifest.
func (s *subject) patchFor(p Proposal) (manifest.Object, error) {
	if p.Basis == "" {
		return nil, invalid("a manifest needs the basis of the object that was edited")
	}
	if p.Basis != s.basis() {
		return nil, &Error{Status: http.StatusConflict, Message: "Someone else has changed the object since it was opened. Reload it, and edit again."}
	}
	edited, err := s.edited(p.Manifest)
	if err != nil {
		return nil, err
	}
	// With null for the whole mapping, the patch would remove the annotation that was not shown.
	annotated := func(o manifest.Object) ([]byte, error) {
		return json.Marshal(o.With("", "metadata", "annotations", guard.LastAppliedAnnotation))
	}
	from, _ := annotated(editable(s.live)) // it came as JSON
	to, err := annotated(edited)
	if err != nil {
		return nil, invalid("the manifest has a value that JSON cannot hold")
	}
	data, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	err = json.Unmarshal(data, &patch)
	return patch, err
}

// send makes the write or, with dryRun, tries it out.
func (a *attempt) send(ctx context.Context, dryRun []string) (manifest.Object, error) {
	resource := a.cluster.writer.Resource(a.kind.resource()).Namespace(a.live.Namespace())
	if a.patch == nil {
		same := &metav1.Preconditions{UID: new(types.UID(a.live.Text("metadata", "uid"))), ResourceVersion: new(a.version())}
		return nil, resource.Delete(ctx, a.live.Name(), metav1.DeleteOptions{DryRun: dryRun, Preconditions: same, PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: a.manager, FieldValidation: metav1.FieldValidationStrict}
	var subresources []string
	if a.subresource != "" {
		subresources = []string{a.subresource}
	}
	stored, err := resource.Patch(ctx, a.live.Name(), types.MergePatchType, a.patch, options, subresources...)
	if err != nil {
		return nil, err
	}
	return stored.Object, nil
}

func (a *attempt) review(ctx context.Context, p Proposal) (*Review, error) {
	r := &Review{}
	after, err := a.send(ctx, []string{metav1.DryRunAll})
	if err != nil {
		if r.Forbidden = a.refused(err).Advice; r.Forbidden.Kind != advice.Forbidden {
			return nil, err
		}
	}
	switch {
	case p.Replicas != nil:
		after, err = a.cluster.Gatherer.Scaled(ctx, a.live, int64(*p.Replicas))
	case r.Forbidden != nil:
		after, err = a.patched()
	}
	if err != nil {
		return nil, err
	}
	change := guard.Change{Before: a.live, After: after, Manager: a.manager, Subresource: a.subresource}
	r.Verdict = guard.Judge(change, a.cluster.Gatherer.Gather(ctx, change))
	// The verdict's own key leaves out the new values and the resource version.
	digest := manifest.Sum(a.cluster.salt, r.Verdict.Key, a.live.Text("metadata", "uid"), a.version(), a.manager, a.subresource, string(a.patch))
	r.Acknowledgment = hex.EncodeToString(digest[:16])
	a.hideIn(&r.Verdict)
	if r.Before, err = a.yaml(a.live); err == nil {
		r.After, err = a.yaml(after)
	}
	return r, err
}

// patched works out here what the cluster may not be asked.
func (a *attempt) patched() (manifest.Object, error) {
	if a.patch == nil {
		return nil, nil
	}
	data, _ := json.Marshal(a.live) // it came as JSON
	data, err := jsonpatch.MergePatch(data, a.patch)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	err = json.Unmarshal(data, &object)
	return object, err
}

// hideIn covers the reasons that quote why the source could no longer be applied.
func (a *attempt) hideIn(v *guard.Verdict) {
	v.Reason, v.Summary = a.masker.Text(v.Reason), a.masker.Text(v.Summary)
	for i := range v.Writes {
		v.Writes[i].Reason = a.masker.Text(v.Writes[i].Reason)
	}
}
