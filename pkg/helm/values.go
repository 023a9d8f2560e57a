package helm

import (
	"errors"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/keelson/keelson/pkg/manifest"
)

// Reference is an entry of valuesFrom, with the text that it refers to.
type Reference struct {
	Text string
	// TargetPath, if set, is where Text goes, read as by "helm --set" unless Literal.
	TargetPath string
	Literal    bool
}

const maxReferenceBytes = 1 << 20

// ReferenceError says which reference cannot be read. It never quotes the text.
type ReferenceError struct {
	Index  int
	reason error
}

func (e *ReferenceError) Error() string { return e.reason.Error() }

// MergeValues merges a HelmRelease's references, in order, and then its inline
// values, which it does not change. The error is a [*ReferenceError].
func MergeValues(references []Reference, inline manifest.Object) (manifest.Object, error) {
	// The controller reads spec.values from JSON, so all its numbers are floats.
	own := inline.MapLeaves(func(leaf any) any {
		if whole, ok := leaf.(int64); ok {
			return float64(whole)
		}
		return leaf
	})
	merged := map[string]any{}
	for i, reference := range references {
		if len(reference.Text) > maxReferenceBytes {
			return nil, &ReferenceError{i, errors.New("it is larger than the 1 MiB that a ConfigMap or a Secret can hold")}
		}
		if reference.TargetPath == "" {
			values, err := readValues("", []byte(reference.Text))
			if tooLarge, ok := errors.AsType[*manifest.Error](err); ok {
				return nil, &ReferenceError{i, errors.New(tooLarge.Message)}
			}
			if err != nil {
				return nil, &ReferenceError{i, errors.New("it is not a YAML mapping of values")}
			}
			merged = loader.MergeMaps(merged, values)
			continue
		}
		// As in the controller, merged now shares mappings with own. That is the only
		// way in which a target path wins over the inline value that is merged last.
		merged = loader.MergeMaps(merged, own)
		if reference.setIn(merged) != nil {
			return nil, &ReferenceError{i, errors.New("it cannot be set at its targetPath; a comma or a brace needs literal: true")}
		}
	}
	return loader.MergeMaps(merged, own), nil
}

func readValues(file string, data []byte) (map[string]any, error) {
	if err := manifest.CheckLimits(file, data); err != nil {
		return nil, err
	}
	return common.ReadValues(data)
}

func (r Reference) setIn(values map[string]any) error {
	quotedWith := func(quote string) bool { return strings.HasPrefix(r.Text, quote) && strings.HasSuffix(r.Text, quote) }
	switch {
	case r.Literal:
		var escaped strings.Builder
		for _, c := range r.Text {
			if strings.ContainsRune(`\,[]{}`, c) {
				escaped.WriteByte('\\')
			}
			escaped.WriteRune(c)
		}
		return strvals.ParseIntoString(r.TargetPath+"="+escaped.String(), values)
	case quotedWith(`'`) || quotedWith(`"`):
		return strvals.ParseIntoString(r.TargetPath+"="+strings.Trim(r.Text, `'"`), values)
	default:
		return strvals.ParseInto(r.TargetPath+"="+r.Text, values)
	}
}
