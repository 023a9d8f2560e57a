package fleet

import (
	"reflect"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

var nameField = manifest.Keys("metadata", "name")

// duplicates finds objects that two owners apply.
func (c *inspection) duplicates() []finding.Finding {
	type key struct {
		target string
		id     manifest.ID
	}
	var findings []finding.Finding
	first := make(map[key]*render.Object, len(c.objects))
	for _, object := range c.objects {
		// An implied root may have been applied by hand once, and be managed from below since.
		if object.Owner.Implied || Yields(object) || object.IsUnknown(nameField) {
			continue
		}
		k := key{object.Owner.Target, c.liveID(object)}
		earlier := first[k]
		if earlier == nil {
			first[k] = object
			continue
		}
		f := object.Finding(finding.Error, DuplicateObject, nameField, "applied by both "+earlier.Owner.ID().String()+" and "+object.Owner.ID().String())
		f.Hint = "leave this file to one of them"
		if other := earlier.Locate(nameField).Position; other != f.Position {
			f.Hint = "keep one; the other is at " + other.String()
		}
		switch {
		case earlier.Owner == object.Owner:
			f.Message = "applied twice by " + object.Owner.ID().String()
		case !reflect.DeepEqual(unlabelled(earlier), unlabelled(object)):
			f.Message += ", which overwrite each other"
		case prunes(earlier) || prunes(object):
			f.Message += "; removing it from one can delete it while the other needs it"
		default:
			f.Severity, f.Message = finding.Warning, f.Message+", which relabel it at every reconcile"
		}
		findings = append(findings, f)
	}
	return findings
}

func unlabelled(object *render.Object) manifest.Object {
	return object.Data.Without("metadata", "labels", render.NameLabel).Without("metadata", "labels", render.NamespaceLabel)
}
