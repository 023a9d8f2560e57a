package plan

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

var (
	nameField = manifest.Keys("metadata", "name")
	specField = manifest.Keys("spec")
)

// about makes a finding on an object as a whole, at its name.
func (c *comparison) about(object *render.Object, severity finding.Severity, code finding.Code, message, hint string) finding.Finding {
	ref := object.Ref
	if object.Owner != nil {
		ref.Namespace = c.key(object).id.Namespace
	}
	return finding.Finding{Severity: severity, Code: code, Message: message, Hint: hint, Position: object.Locate(nameField).Position, Object: ref}
}

// loss is an error until it is accepted, also if Git cannot show that it happens.
func (c *comparison) loss(object *render.Object, f fate, message string) finding.Finding {
	found := c.about(object, finding.Error, DataLoss, message, "")
	if f.unsure {
		found.Code = PossibleLoss
	}
	found.Hint = strings.TrimPrefix(f.remedy+"; or, if the loss is meant, pass --accept-loss "+shellWord(found.Object.String()), "; or, ")
	return found
}

// deletedAs words a deletion with "is" or "are".
func (f fate) deletedAs(verb string) string {
	if f.unsure {
		return "may be deleted"
	}
	return verb + " deleted"
}

// losses reports what a deletion destroys.
func (c *comparison) losses(object *render.Object, f fate) []finding.Finding {
	id, own := c.key(object).id, c.ownData(object)
	switch {
	case own.Certainty != dataloss.None:
		message := fmt.Sprintf("%s %s with %s: %s", id, f.deletedAs("is"), own.What, f.cause)
		f.unsure = f.unsure || own.Certainty == dataloss.Possible
		return []finding.Finding{c.loss(object, f, message)}
	case c.isPreserved(object):
		return []finding.Finding{c.loss(object, f, fmt.Sprintf("%s %s although its kind is to be preserved: %s", id, f.deletedAs("is"), f.cause))}
	case dataloss.MakesClaims(object.Data):
		return c.claimsFate(object, f)
	case isNamespace(object):
		return []finding.Finding{c.cascade(object, f, "all in it that Git does not show, such as claims that operators made")}
	case isCRD(object):
		_, kind := definedKind(object)
		return []finding.Finding{c.cascade(object, f, "every "+kind+" that Git does not show")}
	case dataloss.Retains(forLoss(object)) && !f.unsure:
		return []finding.Finding{c.about(object, finding.Warning, LeftBehind, id.String()+" is deleted, and its data stays where it is stored: "+f.cause, "")}
	}
	return nil
}

// cascade reports a Namespace or a CRD, which takes others along.
func (c *comparison) cascade(object *render.Object, f fate, along string) finding.Finding {
	found := c.loss(object, f, fmt.Sprintf("%s %s with %s: %s", c.key(object).id, f.deletedAs("is"), along, f.cause))
	if !f.unsure && c.rules.OnDelete(forLoss(object)).Certainty == dataloss.Possible {
		found.Code = Cascade
	}
	return found
}

// unseenLoss reports an owner that deletes objects that could not be rendered.
func (c *comparison) unseenLoss(owner *render.Owner, cause string) {
	if c.unseen[owner] {
		return
	}
	c.unseen[owner] = true
	f := fate{unsure: true, remedy: whyNotRendered(owner)}
	message := "this may destroy data, because it deletes objects that could not be rendered: " + cause
	// While a Kustomization fails, the marks in its spec do not reach the live objects.
	if owner.State == render.Failed && len(generate.PreservedKinds(owner.Data)) > 0 {
		f = fate{remedy: "first repair it in a commit of its own, and wait until it is ready"}
		message = fmt.Sprintf("what %s should preserve may be deleted: it fails at the base, so its marks may never have been applied, and %s", owner.ID(), cause)
	}
	c.findings = append(c.findings, c.loss(owner.Object, f, message))
}

func (c *comparison) leftBehind(object *render.Object, f *fate) finding.Finding {
	id := c.key(object).id
	command := "kubectl delete " + shellWord(strings.TrimSuffix(strings.ToLower(id.Kind)+"."+id.Group, ".")+"/"+id.Name)
	if id.Namespace != "" {
		command += " -n " + shellWord(id.Namespace)
	}
	along := ""
	switch {
	case isNamespace(object):
		along = " with all in it, marked or not"
	case isCRD(object):
		along = " with every object of its kind, marked or not"
	case c.holdsData(object):
		along = " with its data"
	}
	return c.about(object, finding.Warning, LeftBehind, fmt.Sprintf("%s leaves Git but stays in the cluster: %s", id, f.cause), "to delete it"+along+": "+command)
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_./:@=-]*$`)

// shellWord quotes text so that a shell reads it as one word, and runs none of it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
