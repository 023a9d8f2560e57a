package helm

import (
	"fmt"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// The codes of problems. docs/charts.md describes each.
const (
	ChartInvalid      finding.Code = "chart-invalid"
	ChartIncompatible finding.Code = "chart-incompatible"
	ValuesSchema      finding.Code = "values-schema"
	TemplateFailed    finding.Code = "template-failed"
	PostRenderFailed  finding.Code = "post-render-failed"
	NeedsCluster      finding.Code = "chart-needs-cluster"
	SchemaUnchecked   finding.Code = "values-schema-remote"
)

// Problem is why a release fails, or why it cannot be checked in full. Its
// message may quote values.
type Problem struct {
	Code    finding.Code
	Message string
	Hint    string
	// Field is the field of the HelmRelease that it concerns, if one can be named.
	Field manifest.Path
	// Unchecked says that the release may well work in a cluster.
	Unchecked bool
}

func failure(code finding.Code, field manifest.Path, format string, args ...any) []Problem {
	return []Problem{{Code: code, Field: field, Message: shorten(fmt.Sprintf(format, args...))}}
}

// shorten cuts a long message between two words, as a chart can put any amount of text into one.
func shorten(message string) string {
	const longest = 8 << 10
	if len(message) <= longest {
		return message
	}
	return message[:max(strings.LastIndexAny(message[:longest-4], " \n"), 0)] + " ..."
}
