package generate

import (
	"cmp"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/project"
)

// idleHealthChecks warns of the checks in a project's templates that Flux would not use.
func idleHealthChecks(p *project.Project) (findings []finding.Finding) {
	for _, t := range p.Templates {
		for _, k := range t.Spec.Kustomizations {
			if len(k.HealthChecks) > 0 && (k.Wait == nil || *k.Wait) {
				findings = append(findings, k.At("health_checks").Report(finding.Warning, IdleHealthCheck,
					"set wait: false to wait for only these, or remove them", "Flux ignores health_checks while wait is true, and waits for every object"))
			}
			for _, c := range k.HealthChecks {
				if strings.Contains(c.Name+c.Namespace, "${") {
					findings = append(findings, c.Report(finding.Warning, IdleHealthCheck,
						"write the name out, or remove the check and leave wait on", "variables are not substituted in a health check, so it names no object"))
				}
			}
		}
	}
	return findings
}

func (p *part) healthChecks() []any {
	var checks []any
	for _, c := range p.Kustomization.HealthChecks {
		checks = append(checks, map[string]any{
			"apiVersion": p.apiVersionOf(c), "kind": c.Kind, "name": c.Name, "namespace": cmp.Or(c.Namespace, p.Namespace),
		})
	}
	return checks
}

// apiVersionOf prefers the manifests to the well-known kinds, as a custom kind may share a name with one.
func (p *part) apiVersionOf(c project.HealthCheck) string {
	if c.APIVersion != "" {
		return c.APIVersion
	}
	known := wellKnown()[c.Kind]
	for _, m := range p.survey.Objects {
		if m.Kind() == c.Kind && (known == "" || p.expand(m.Name()) == c.Name) {
			return m.APIVersion()
		}
	}
	if known == "" {
		p.result.add(c.At("kind").Report(finding.Warning, IdleHealthCheck, "add api_version",
			"the API version of %s is not known, so the health check has apps/v1", c.Kind))
	}
	return cmp.Or(known, "apps/v1")
}
