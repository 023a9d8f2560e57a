package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

var nameField = manifest.Keys("metadata", "name")

// about makes a finding on an object as a whole, at its name in the base.
func (c *comparison) about(object *render.Object, severity finding.Severity, code finding.Code, message, hint string) finding.Finding {
	ref := object.Ref
	if object.Owner != nil {
		ref.Namespace = c.key(object).id.Namespace
	}
	return finding.Finding{Severity: severity, Code: code, Message: message, Hint: hint, Position: object.Locate(nameField).Position, Object: ref}
}

func (c *comparison) loss(object *render.Object, message, remedy string) finding.Finding {
	f := c.about(object, finding.Error, DataLoss, message, "")
	f.Hint = remedy + "; or, if the loss is meant, pass --accept-loss " + shellWord(f.Object.String())
	return f
}

// losses reports what a deletion destroys.
func (c *comparison) losses(object *render.Object, f *fate) []finding.Finding {
	id := c.key(object).id
	if why := c.holdsData(object); why != "" {
		return []finding.Finding{c.loss(object, fmt.Sprintf("%s is deleted %s: %s", id, why, f.cause), f.remedy)}
	}
	switch {
	case isStatefulSet(object) && claimsOf(object.Data, 0) != "":
		claims := "the claims of " + id.String() + " (" + claimsOf(object.Data, 0) + ") are deleted with their data"
		if namespace := c.deletedNamespace(object); namespace != nil {
			return []finding.Finding{c.loss(object, claims+": Namespace "+id.Namespace+" is deleted", namespace.remedy)}
		}
		if deletesClaims(object.Data, "whenDeleted") {
			return []finding.Finding{c.loss(object, claims+": it has whenDeleted: Delete, and "+f.cause,
				"first set persistentVolumeClaimRetentionPolicy.whenDeleted: Retain in a commit of its own, and wait until Flux has applied that")}
		}
	case id.Is("", "Namespace"):
		return []finding.Finding{c.about(object, finding.Warning, Cascade,
			"deleting "+id.String()+" also deletes all in it that Git does not show, such as claims that operators made: "+f.cause, f.remedy)}
	case id.Is("apiextensions.k8s.io", "CustomResourceDefinition"):
		group, kind := object.Data.Text("spec", "group"), object.Data.Text("spec", "names", "kind")
		message := "deleting " + id.String() + " also deletes every " + kind + " that Git does not show: " + f.cause
		if c.isDataKind(group, kind) {
			return []finding.Finding{c.loss(object, message, f.remedy)}
		}
		return []finding.Finding{c.about(object, finding.Warning, Cascade, message, f.remedy)}
	}
	return nil
}

// deletedNamespace gives the fate of an object's Namespace, if that is deleted.
func (c *comparison) deletedNamespace(object *render.Object) *fate {
	for _, namespace := range c.base.objects[key{object.Owner.Target, manifest.ID{Kind: "Namespace", Name: object.Ref.Namespace}}] {
		if f := c.fates[namespace]; f != nil && f.deleted {
			return f
		}
	}
	return nil
}

// scaleDownLoss reports the claims that go with the pods of a StatefulSet that shrinks.
func (c *comparison) scaleDownLoss(earlier, object *render.Object) {
	from := replicas(object.Data)
	if isStatefulSet(object) && from < replicas(earlier.Data) && deletesClaims(object.Data, "whenScaled") && claimsOf(earlier.Data, from) != "" {
		f := c.loss(object, fmt.Sprintf("claims of %s (%s) are deleted with their data: it has whenScaled: Delete, and shrinks", object.Ref, claimsOf(earlier.Data, from)),
			"set persistentVolumeClaimRetentionPolicy.whenScaled: Retain")
		f.Position = object.Locate(manifest.Keys("spec", "replicas")).Position
		c.findings = append(c.findings, f)
	}
}

// unseenLoss reports an owner that deletes objects that could not be rendered.
func (c *comparison) unseenLoss(owner *render.Owner, cause string) {
	c.unseen[owner] = true
	// While a Kustomization fails, the marks in its spec do not reach the live objects.
	if owner.State == render.Failed && len(generate.PreservedKinds(owner.Data)) > 0 {
		c.findings = append(c.findings, c.loss(owner.Object,
			fmt.Sprintf("what %s should preserve may be deleted: it fails at the base, so its marks may never have been applied, and %s", owner.ID(), cause),
			"first repair it in a commit of its own, and wait until it is ready"))
		return
	}
	f := c.about(owner.Object, finding.Warning, UnknownChanges,
		fmt.Sprintf("this deletes objects that could not be rendered, and they may hold data: %s", cause), whyNotRendered(owner))
	f.Unchecked = 1
	c.findings = append(c.findings, f)
}

func (c *comparison) leftBehind(object *render.Object, f *fate) finding.Finding {
	id := c.key(object).id
	command := "kubectl delete " + shellWord(strings.TrimSuffix(strings.ToLower(id.Kind)+"."+id.Group, ".")+"/"+id.Name)
	if id.Namespace != "" {
		command += " -n " + shellWord(id.Namespace)
	}
	return c.about(object, finding.Warning, LeftBehind, fmt.Sprintf("%s leaves Git but stays in the cluster: %s", id, f.cause), "to delete it: "+command)
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_./:@=-]*$`)

// shellWord quotes text so that a shell reads it as one word, and runs none of it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// accept turns the losses that are named into warnings. Each finding is of one cluster.
func accept(findings []finding.Finding, names []string, revisions *fleet.Revisions) []finding.Finding {
	used := map[string]bool{}
	for i, f := range findings {
		if f.Code != DataLoss {
			continue
		}
		for _, name := range []string{f.Object.String(), f.Clusters[0] + ":" + f.Object.String()} {
			if slices.Contains(names, name) {
				used[name] = true
				findings[i].Severity, findings[i].Code, findings[i].Hint = finding.Warning, AcceptedLoss, ""
			}
		}
	}
	for _, name := range names {
		if !used[name] && revisions.Decides(acceptedOn(name)) {
			findings = append(findings, finding.Finding{
				Severity: finding.Warning, Code: UnusedAccept, Message: "no loss is named " + name,
				Hint: "remove it, so that it cannot accept a later loss; the form is [CLUSTER:]Kind/namespace/name",
			})
		}
	}
	return findings
}

// acceptedOn gives the cluster of [CLUSTER:]Kind/namespace/name. Names of objects may have colons too.
func acceptedOn(name string) string {
	cluster, object, _ := strings.Cut(name, ":")
	if !strings.Contains(object, "/") {
		return ""
	}
	return cluster
}
