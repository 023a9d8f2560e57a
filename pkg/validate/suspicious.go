package validate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// appendSuspicious warns of values of a built-in kind that the server takes but that are hardly ever meant.
func appendSuspicious(problems Problems, object manifest.Object) Problems {
	warn := func(path manifest.Path, message, hint string) {
		// This says more than the server's own warning about the same field.
		problems = slices.DeleteFunc(problems, func(p Problem) bool { return p.Code == ServerWarning && slices.Equal(p.Path, path) })
		problems = append(problems, Problem{finding.Warning, SuspiciousValue, path, subject(path) + showAt(object, path) + " " + message, hint})
	}
	eachResources(object, func(resources manifest.Object, path func() manifest.Path) {
		for _, list := range []string{"requests", "limits"} {
			for _, name := range []string{"memory", "storage", "ephemeral-storage"} {
				if text := resources.Text(list, name); strings.HasSuffix(text, "m") && isUnderAKilobyte(text) {
					warn(path().Key(list, name), "is in thousandths of a byte", "did you mean "+strings.TrimSuffix(text, "m")+"Mi?")
				}
			}
			if text := resources.Text(list, "cpu"); strings.HasSuffix(text, "M") || strings.HasSuffix(text, "Mi") {
				warn(path().Key(list, "cpu"), "is in millions of cores", "did you mean "+strings.TrimRight(text, "Mi")+"m?")
			}
		}
	})
	if object.Kind() == "Service" {
		for i, port := range object.Maps("spec", "ports") {
			if n, _ := port["nodePort"].(int64); n > 0 && n < 30000 || n > 32767 && n <= 65535 {
				warn(manifest.Keys("spec", "ports").Index(i).Key("nodePort"), "is outside the default range, 30000 to 32767", "")
			}
		}
	}
	return problems
}

// isUnderAKilobyte spares the long numbers of millibytes that the server itself writes for 1.1Gi.
func isUnderAKilobyte(text string) bool {
	quantity, err := resource.ParseQuantity(text)
	return err == nil && quantity.CmpInt64(1000) < 0
}

// eachResources visits the resources of a claim, and of a workload's containers and claim templates.
func eachResources(object manifest.Object, visit func(resources manifest.Object, path func() manifest.Path)) {
	pod := podSpecKeys(object)
	switch object.Kind() {
	case "PersistentVolumeClaim":
		visit(object.Map("spec", "resources"), func() manifest.Path { return manifest.Keys("spec", "resources") })
	case "StatefulSet":
		for i, claim := range object.Maps("spec", "volumeClaimTemplates") {
			visit(claim.Map("spec", "resources"), func() manifest.Path {
				return manifest.Keys("spec", "volumeClaimTemplates").Index(i).Key("spec", "resources")
			})
		}
	}
	for _, list := range []string{"initContainers", "containers"} {
		for i, container := range object.Map(pod...).Maps(list) {
			visit(container.Map("resources"), func() manifest.Path { return manifest.Keys(pod...).Key(list).Index(i).Key("resources") })
		}
	}
}

// podSpecKeys gives where a built-in object has its pod spec, if it has one.
func podSpecKeys(object manifest.Object) []string {
	switch object.Kind() {
	case "Pod":
		return []string{"spec"}
	case "PodTemplate":
		return []string{"template", "spec"}
	case "CronJob":
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	return []string{"spec", "template", "spec"}
}

// quantityHint mends a unit such as MB or gi.
func quantityHint(value any) string {
	text, _ := value.(string)
	unit := strings.TrimLeft(text, "0123456789. ")
	number := strings.TrimSpace(strings.TrimSuffix(text, unit))
	unit = strings.ToUpper(unit)
	if number == "" || unit == "" || !strings.ContainsAny(unit[:1], "KMGTP") || !slices.Contains([]string{"", "I", "B", "IB"}, unit[1:]) {
		return ""
	}
	return fmt.Sprintf("did you mean %s%si?", number, unit[:1])
}
