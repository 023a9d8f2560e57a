package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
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

// settle does what controllers would: only a bound claim may grow, and an established CRD keeps its scope and kind.
func settle(object runtime.Object) {
	switch object := object.(type) {
	case *core.PersistentVolumeClaim:
		object.Status.Phase, object.Status.Capacity = core.ClaimBound, object.Spec.Resources.Requests
	case *apiextensions.CustomResourceDefinition:
		object.Status.Conditions = []apiextensions.CustomResourceDefinitionCondition{{Type: apiextensions.Established, Status: apiextensions.ConditionTrue}}
	}
}
