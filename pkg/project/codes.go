package project

import "github.com/keelson/keelson/pkg/finding"

// The codes of the findings that this package reports.
const (
	InvalidProject       finding.Code = "invalid-project"
	UnknownKey           finding.Code = "unknown-key"
	IgnoredKey           finding.Code = "ignored-key"
	UnclearDialect       finding.Code = "unclear-dialect"
	LeftoverDisabled     finding.Code = "leftover-disabled"
	DuplicateName        finding.Code = "duplicate-name"
	InvalidName          finding.Code = "invalid-name"
	InvalidPath          finding.Code = "invalid-path"
	UnknownName          finding.Code = "unknown-name"
	UnusedTemplate       finding.Code = "unused-template"
	EmptyCluster         finding.Code = "empty-cluster"
	UnusedValue          finding.Code = "unused-value"
	SecretInClear        finding.Code = "secret-in-clear"
	InvalidDependency    finding.Code = "invalid-dependency"
	MissingDependency    finding.Code = "missing-dependency"
	DisabledDependency   finding.Code = "disabled-dependency"
	DependencyCycle      finding.Code = "dependency-cycle"
	UnmetRequirement     finding.Code = "unmet-requirement"
	DoubtfulPreservation finding.Code = "doubtful-preservation"
)

// Suggest gives a hint that names the candidate closest to word, or else the fallback.
func Suggest(word string, candidates []string, fallback string) string {
	if closest := finding.Closest(word, candidates); closest != "" {
		return "did you mean " + closest + "?"
	}
	return fallback
}
