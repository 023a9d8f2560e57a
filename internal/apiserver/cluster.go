package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
)

// admit makes those changes of the default admission plugins that a Pod's validation depends on.
func admit(object runtime.Object) {
	pod, ok := object.(*core.Pod)
	if !ok {
		return
	}
	if pod.Spec.ServiceAccountName == "" && pod.Annotations[core.MirrorPodAnnotationKey] == "" {
		pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "default", "default" //nolint:staticcheck // validation wants the two equal
	}
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t core.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == core.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, core.Toleration{
				Key: taint, Operator: core.TolerationOpExists, Effect: core.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
}

// bindClaim does what the volume controller would: only a bound claim may grow.
func bindClaim(object runtime.Object) {
	if claim, ok := object.(*core.PersistentVolumeClaim); ok {
		claim.Status.Phase, claim.Status.Capacity = core.ClaimBound, claim.Spec.Resources.Requests
	}
}
