package catalog

import (
	"strings"
	"testing"
)

// A kind comes from the manifest that is being validated, so it must not steer a location to another folder.
func FuzzLocation(f *testing.F) {
	f.Add("schemas", "apps/v1", "Deployment")
	f.Add("schemas/{{.Group}}/{{.Kind}}_{{.Version}}.json", "../../a/v1", "..")
	f.Add("{{.Nothing}}.json", "v1", "a/../../b")
	f.Fuzz(func(t *testing.T, location, apiVersion, kind string) {
		c, err := New(location, Options{})
		if err != nil {
			return
		}
		for _, address := range c.addresses(apiVersion, kind) {
			if (location == "schemas" || strings.HasPrefix(location, "schemas/{{.Group}}/{{.Kind}}_")) && !strings.Contains(location, "..") && strings.Contains(address, "/../") {
				t.Errorf("%s leaves the folder", address)
			}
		}
	})
}
