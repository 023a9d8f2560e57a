package render

import (
	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/finding"
)

// The codes of this package's findings, besides [finding.Malformed].
const (
	MissingPath  = kustomize.MissingPath
	OutsidePath  = kustomize.OutsidePath
	IncludeCycle = kustomize.IncludeCycle
	BuildFailed  = kustomize.BuildFailed
	RemoteBase   = kustomize.RemoteBase
	FetchFailed  = kustomize.FetchFailed

	MissingSource      finding.Code = "missing-source"
	OtherSource        finding.Code = "other-source"
	ArtifactFailed     finding.Code = "artifact-failed"
	SubstitutionFailed finding.Code = "substitution-failed"
	UnsetVariable      finding.Code = "unset-variable"
	InvalidVariable    finding.Code = "invalid-variable"
	ExternalVariables  finding.Code = "external-variables"
	SelfSupplied       finding.Code = "self-supplied-variables"
	Encrypted          finding.Code = "encrypted"
	NoDecryption       finding.Code = "no-decryption"
	LabelsDropped      finding.Code = "labels-dropped"
	Unsettled          finding.Code = "unsettled"
)

// The API groups of Flux.
const (
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
	SourceGroup    = "source.toolkit.fluxcd.io"
	HelmGroup      = "helm.toolkit.fluxcd.io"
	OperatorGroup  = "fluxcd.controlplane.io"
	generatorGroup = "source.extensions.fluxcd.io"
)
