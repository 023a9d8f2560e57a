package evidence

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// Edit is a write as a person states it.
type Edit struct {
	// Set has items of the form PATH=VALUE. The value is YAML, and null removes the field.
	Set []string
	// Fields are paths whose new values are not known.
	Fields []string
	Delete bool
	// Orphan says that a delete leaves the object's dependents behind.
	Orphan               bool
	Manager, Subresource string
}

// Described returns the writes of the edit's Fields, or an error if any of its paths is bad.
func (e Edit) Described() ([]guard.Write, error) {
	for _, text := range e.Set {
		if _, _, err := manifest.CutPattern(text); err != nil {
			return nil, err
		}
	}
	var writes []guard.Write
	for _, text := range e.Fields {
		pattern, err := manifest.ParsePattern(text)
		if err != nil {
			return nil, err
		}
		// Only the subresource makes status special, and the change names that.
		scope := guard.ScopeSpec
		if pattern[0].Key == "metadata" {
			scope = guard.ScopeMetadata
		}
		writes = append(writes, guard.Write{Scope: scope, Paths: []string{text}})
	}
	return writes, nil
}

// Preview reads an object and works out what an edit would make of it. The
// server is asked by a dry run, unless the caller may not write; nothing is written.
func (c *Cluster) Preview(ctx context.Context, at Resource, edit Edit) (guard.Change, error) {
	change := guard.Change{Manager: edit.Manager, Subresource: edit.Subresource, Orphan: edit.Orphan}
	var err error
	if change.Described, err = edit.Described(); err != nil {
		return change, err
	}
	if change.Before, err = c.Read(ctx, at); err != nil {
		return change, err
	}
	if change.After, err = edit.apply(change.Before); err != nil {
		return change, err
	}
	if len(edit.Set) > 0 && edit.Subresource != "scale" {
		stored, err := c.dryRun(ctx, at, change.Before, change.After, edit.Manager, edit.Subresource)
		switch {
		case err == nil:
			change.After = stored
		case apierrors.IsConflict(err):
			// A busy object has moved on; the edit stands as it was worked out here.
		case advice.Explain(err, advice.Options{}).Kind != advice.Forbidden:
			return change, err
		}
	}
	if edit.Delete && len(edit.Set)+len(edit.Fields) == 0 {
		change.After = nil
	} else if edit.Delete {
		change.Described = append(change.Described, guard.Write{Scope: guard.ScopeDelete})
	}
	return change, nil
}

func (e Edit) apply(object manifest.Object) (manifest.Object, error) {
	for _, text := range e.Set {
		pattern, value, _ := manifest.CutPattern(text) // Described has checked it
		parsed, err := parseValue(value)
		if err != nil {
			return nil, fmt.Errorf("the value for %s is not YAML; put it in quotes", pattern)
		}
		object, err = pattern.Set(object, func(at manifest.Path, old any) any {
			_, isText := parsed.(string)
			if parsed != nil && !isText && holdsText(at, old) {
				return value
			}
			return parsed
		})
		if err != nil {
			return nil, fmt.Errorf("cannot set %s: %w", pattern, err)
		}
	}
	return object, nil
}

func parseValue(text string) (any, error) {
	if text == "" {
		return text, nil
	}
	docs, err := manifest.Parse("", []byte(text))
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	return docs[0].Value(manifest.Project)
}

// holdsText reports whether a field takes 8080 or true as text.
func holdsText(at manifest.Path, old any) bool {
	if _, ok := old.(string); ok && !slices.Contains([]string{"maxSurge", "maxUnavailable", "minAvailable", "targetPort", "port"}, at[len(at)-1].Key) {
		return true
	}
	n := len(at)
	return n >= 2 && slices.Contains([]string{"labels", "annotations", "data", "stringData", "nodeSelector"}, at[n-2].Key) ||
		n >= 3 && at[n-3].Key == "env" && at[n-1].Key == "value"
}
