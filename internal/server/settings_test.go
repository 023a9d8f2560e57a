package server

import (
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

func TestFlagsFollowTheSettings(t *testing.T) {
	c := serveFiles(t, testenv.Files{
		".keelson.yaml": "{path: [live], kubernetes-version: 1.31}",
		"live/jobs.yaml": `{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: PriorityLevelConfiguration, metadata: {name: jobs},
  spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}`,
	})
	equal(t, c.get(t, "/api/findings?severity=error")["total"], "0")
	c.replace(t, ".keelson.yaml", "1.31", "1.32")
	contains(t, c.get(t, "/api/findings?severity=error"), "removed-api")
	contains(t, c.get(t, "/api/plan"), "removed-api")
}
