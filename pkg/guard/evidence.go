package guard

import (
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/manifest"
)

// Evidence is what is known about who manages an object. The zero value says that nobody does.
type Evidence struct {
	// Owners is nearly always one long. If it is longer, the worst outcome counts.
	Owners []Owner
	// Gap says why it is not known whether the object has an owner.
	Gap *Gap
	// Controller is the object's controlling owner, such as a Pod's ReplicaSet.
	Controller manifest.Object
	// Claims are the PersistentVolumeClaims that the garbage collector deletes with the object.
	Claims []manifest.Object
	// Consumers are the Flux owners whose output the change can alter, because they read the object.
	Consumers []manifest.Object
	// Autoscalers are the HorizontalPodAutoscalers that scale the object.
	Autoscalers []manifest.Object
	// Unread says which of those three lists could not be had.
	Unread []Gap
	// DataKinds are further kinds that hold data, as Kind or Kind.group.
	DataKinds []string
	// KubectlFlags make the commands of a remedy reach the object's cluster.
	KubectlFlags []string
	// Pending is set while evidence is still being gathered. The verdict cannot be confirmed then.
	Pending bool
	// Now is the time of the write, for sync windows and for saying when.
	Now time.Time
}

// Owner is what is known about one owner of an object.
type Owner struct {
	OwnerRef
	// Object is the owner, with its status. A [Release] has none.
	Object manifest.Object
	// ByName is set if only a name ties the owner to the object. Its policy cannot clear a write then.
	ByName bool
	// Through is the workload that the owner manages, if the object only descends from that.
	Through manifest.Ref
	// Source is nil if only the object's own apply metadata tells what is declared.
	Source *Source
	// Convert gives an object in [Owner.AppliedVersion], or nil if it cannot. Without it,
	// a field that may have another name in that version is not known to be undeclared.
	Convert func(manifest.Object) manifest.Object
	// Refusal is why the API server would refuse one of the objects that [Reapplied] gives.
	Refusal string
	// Parent is the evidence about the owner itself, which tells whether pausing it holds.
	Parent *Evidence
	// Gaps lists what could not be read. Something that does not exist is no gap, but for the owner.
	Gaps []Gap

	// Artifact is the source object of a Kustomization, such as a GitRepository.
	Artifact manifest.Object
	// Dependencies are the objects of a Flux owner's dependsOn.
	Dependencies []manifest.Object

	// ControllerVersion is the image tag of a Flux owner's controller, if that was read.
	ControllerVersion string
	// Overridden are the field managers that a Flux owner's controller is given as --override-manager.
	Overridden []string

	// Settings is an Application's argocd-cm, or an ApplicationSet's argocd-cmd-params-cm.
	Settings manifest.Object
	// Projects are an Application's AppProject and the global projects that it inherits from.
	Projects []manifest.Object
	// Cluster is the Secret of an Application's destination. Only its annotations are read.
	Cluster manifest.Object
}

// Source is what an owner's source says about one object.
type Source struct {
	// Object is the manifest as built or rendered, or nil if the source does not have it.
	Object manifest.Object
	// Name says where this was read, as a noun: "the release record".
	Name string
	// ApplyMethod is "ssa" or "csa" if a Helm release record tells.
	ApplyMethod string
	// Locate, if set, says where a field of Object is written, or would be, and
	// where the variable behind it, if any, got its value.
	Locate func(manifest.Path) (at, setAt manifest.Position)
}

// asStringData reports whether the source gives a key of a Secret's data as stringData.
// The server records that name, so a write to data does not conflict with it.
func (s *Source) asStringData(p path) bool {
	return s != nil && len(p) == 2 && p.under("data") && s.Object.Get("stringData", p.key(0)) != nil
}

// Need is a piece of evidence.
type Need string

// The pieces of evidence that can be missing.
const (
	NeedObject   Need = "object"
	NeedOwner    Need = "owner"
	NeedSource   Need = "source"
	NeedSchema   Need = "schema"
	NeedSettings Need = "settings"
	NeedProject  Need = "project"
	// NeedInventory is the list of an owner's objects, and NeedRelated what refers to the written object.
	NeedInventory Need = "inventory"
	NeedRelated   Need = "related"
)

// Gap is evidence that could not be had.
type Gap struct {
	Need Need `json:"need"`
	// Reason is a whole sentence.
	Reason string `json:"reason"`
	// Grant is the permission that would close the gap, if one would.
	Grant advice.Grant `json:"grant,omitzero"`
}

// String gives the reason, and the grant if there is one.
func (g Gap) String() string {
	if grant := g.Grant.String(); grant != "" {
		return g.Reason + " Missing grant: " + grant + "."
	}
	return g.Reason
}

func (o *Owner) gap(need Need) (Gap, bool) {
	i := slices.IndexFunc(o.Gaps, func(g Gap) bool { return g.Need == need })
	if i < 0 {
		return Gap{}, false
	}
	return o.Gaps[i], true
}

// Holds reports whether the owner's source or status shows that the object is one of its own.
func (o *Owner) Holds(id manifest.ID) bool {
	if o.Source != nil && o.Source.Object != nil || o.generates(id) {
		return true
	}
	switch o.Kind {
	case Kustomization, HelmRelease:
		// Flux writes the colons of RBAC names as two underscores.
		rest := "_" + id.Group + "_" + id.Kind
		plain, escaped := id.Namespace+"_"+id.Name+rest, id.Namespace+"_"+strings.ReplaceAll(id.Name, ":", "__")+rest
		return slices.ContainsFunc(o.Object.List("status", "inventory", "entries"), func(entry any) bool {
			fields, _ := entry.(map[string]any)
			listed, _ := fields["id"].(string)
			return listed == plain || listed == escaped
		})
	default:
		return o.resource(id) != nil
	}
}

// resource returns the object's entry in an Argo CD status.
func (o *Owner) resource(id manifest.ID) manifest.Object {
	for _, r := range o.Object.Maps("status", "resources") {
		if r.Text("name") == id.Name && id.Is(r.Text("group"), r.Text("kind")) && (r.Text("namespace") == id.Namespace || id.Namespace == "") {
			return r
		}
	}
	return nil
}

// Controller returns the reference to an object's controlling owner, such as a Pod's ReplicaSet.
func Controller(object manifest.Object) (manifest.Ref, bool) {
	for _, ref := range object.Maps("metadata", "ownerReferences") {
		if ref.Bool("controller") {
			return manifest.Ref{APIVersion: ref.APIVersion(), Kind: ref.Kind(), Namespace: object.Namespace(), Name: ref.Text("name")}, true
		}
	}
	return manifest.Ref{}, false
}

// condition returns an object's condition of one type, or nil.
func condition(object manifest.Object, conditionType string) manifest.Object {
	for _, c := range object.Maps("status", "conditions") {
		if c.Text("type") == conditionType {
			return c
		}
	}
	return nil
}

// timeAt reads a timestamp. One that is absent or malformed is the zero time.
func timeAt(object manifest.Object, keys ...string) time.Time {
	t, _ := time.Parse(time.RFC3339, object.Text(keys...))
	return t
}
