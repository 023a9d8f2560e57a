package fleet

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/validate"
)

// knownProblems leaves out what the server would say only of a stand-in for an unknown value.
func (c *inspection) knownProblems(object *render.Object) validate.Problems {
	content := c.decodable(object)
	problems := c.problems(object, content)
	if len(object.Unknown) == 0 || problems.Unchecked() {
		return problems
	}
	problems = slices.DeleteFunc(slices.Clone(problems), func(p validate.Problem) bool { return concernsUnknown(object, p) })
	if len(problems) == 0 {
		return nil
	}
	// A rule may look at two fields. What it says of a known one must not depend on the other.
	varied := c.problems(object, render.NewContent(varyUnknown(content.Data, object.Unknown)))
	return slices.DeleteFunc(problems, func(p validate.Problem) bool {
		return !slices.ContainsFunc(varied, func(other validate.Problem) bool {
			return other.Message == p.Message && slices.Equal(other.Path, p.Path)
		})
	})
}

// concernsUnknown reports whether a problem is of a field that is unknown, or holds one that is. A key is known unless it has a variable itself.
func concernsUnknown(object *render.Object, p validate.Problem) bool {
	return object.IsUnknown(p.Path) && (!p.AtKey() || strings.Contains(p.Path.String(), "${"))
}

// varyUnknown gives each stand-in another text. Equal ones stay equal.
func varyUnknown(data manifest.Object, fields []manifest.Path) manifest.Object {
	for _, field := range fields {
		value, _ := field.In(data)
		if text, ok := value.(string); ok {
			data = data.Replace(field, "x"+text)
		}
	}
	return data
}

// decodable gives an object less the stand-ins that would stop the server before its rules run.
func (c *inspection) decodable(object *render.Object) *render.Content {
	content := object.Content
	for again := len(object.Unknown) > 0; again; {
		data := content.Data
		for _, p := range c.problems(object, content) {
			if slices.ContainsFunc(object.Unknown, func(field manifest.Path) bool { return slices.Equal(field, p.Path) }) && stopsEarly(p) {
				data = data.Replace(p.Path, nil)
			}
		}
		next := render.NewContent(data)
		content, again = next, next.Digest != content.Digest
	}
	return content
}

// stopsEarly reports whether a problem comes from decoding the object.
func stopsEarly(p validate.Problem) bool {
	return p.Code == validate.WrongType || strings.Contains(p.Message, "quantity") || strings.Contains(p.Message, "base64")
}
