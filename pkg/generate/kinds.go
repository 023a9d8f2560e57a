package generate

import (
	"strings"
	"sync"
)

const (
	kindCRD   = "CustomResourceDefinition"
	kindClaim = "PersistentVolumeClaim"
)

// wellKnown gives the apiVersion of the kinds that Kubernetes and Flux bring.
var wellKnown = sync.OnceValue(func() map[string]string {
	versions := map[string]string{}
	for apiVersion, kinds := range map[string]string{
		"v1": "ConfigMap Endpoints LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod " +
			"ReplicationController ResourceQuota Secret Service ServiceAccount",
		"admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingAdmissionPolicy " +
			"ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
		"apiextensions.k8s.io/v1":      kindCRD,
		"apiregistration.k8s.io/v1":    "APIService",
		"apps/v1":                      "DaemonSet Deployment ReplicaSet StatefulSet",
		"autoscaling/v2":               "HorizontalPodAutoscaler",
		"batch/v1":                     "CronJob Job",
		"coordination.k8s.io/v1":       "Lease",
		"networking.k8s.io/v1":         "Ingress IngressClass NetworkPolicy",
		"node.k8s.io/v1":               "RuntimeClass",
		"policy/v1":                    "PodDisruptionBudget",
		"rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
		"scheduling.k8s.io/v1":         "PriorityClass",
		"storage.k8s.io/v1":            "CSIDriver StorageClass",
		"helm.toolkit.fluxcd.io/v2":    "HelmRelease",
		kustomizeGroup + "/v1":         "Kustomization",
		sourceAPIVersion:               "GitRepository HelmChart HelmRepository OCIRepository",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			versions[kind] = apiVersion
		}
	}
	return versions
})

func isCustom(kind string) bool { return wellKnown()[kind] == "" }
