package settings

import (
	"slices"
	"strings"
)

// The codes are spelt out, since their packages link Helm and Kubernetes. A test holds the lists to those packages.

// codes lists the code of every finding.
func codes() []string { return slices.Concat(lossCodes(), checkCodes(), otherCodes()) }

// lossCodes lists the codes that cannot be silenced.
func lossCodes() []string {
	return strings.Fields(`accepted-loss cascade data-loss possible-loss still-needed`)
}

// unrenderedCodes lists the codes of check which say that files are not at hand.
func unrenderedCodes() []string {
	return strings.Fields(`chart-not-fetched charts-off fetch-failed other-source remote-base`)
}

// unsuppliedCodes lists the codes of check that come and go with what a run is given.
func unsuppliedCodes() []string {
	return append(unrenderedCodes(), strings.Fields(`encrypted external-values external-variables missing-source no-schema`)...)
}

// checkCodes lists the codes that check gives.
func checkCodes() []string {
	return append(unsuppliedCodes(), strings.Fields(`
		access-denied artifact-failed broken-preservation build-failed chart-incompatible chart-invalid chart-needs-cluster
		dependency-cycle deprecated-api disabled-dependency doubtful-preservation dropped-field duplicate-item
		duplicate-name duplicate-object dynamic-inputs empty-cluster forbidden-field idle-health-check ignored-key
		include-cycle invalid-dependency invalid-name invalid-path invalid-project invalid-source invalid-value
		invalid-variable labels-dropped leftover-disabled malformed-file missing-dependency missing-field
		missing-namespace missing-parameters missing-path missing-value no-decryption no-namespace nothing-rendered
		path-outside-source resourceset-dropped
		post-render-failed raw-dependency removed-api replaced-tolerations resourceset-failed rules-failed
		secret-in-clear self-supplied-variables server-warning substitution-failed suspicious-value template-failed
		too-large type-changed unclear-dialect unknown-field unknown-key unknown-kind unknown-name unknown-version
		unmatched-scheduling unmet-requirement unset-variable unsettled unused-sync unused-template unused-value
		values-failed values-schema values-schema-remote wrong-type`)...)
}

// otherCodes lists the codes that only other commands give, or that concern the settings themselves.
func otherCodes() []string {
	return strings.Fields(`
		compared-revision ignored-text immutable-field invalid-function-config invalid-update left-behind not-deployed
		output-conflict output-out-of-date rejected-kind rejected-path removed-from-git removed-object repeated-key
		repeated-object schema-unavailable unknown-changes unmarked-removal unpinned-tag unproven-preservation
		uninstall-on-failure unreadable-file unused-accept unused-setting`)
}
