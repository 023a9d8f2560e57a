package cli

import (
	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/dropin"
)

func manifestCommands() []*cobra.Command {
	return []*cobra.Command{
		newValidate(),
		newFn(),
		newCRDs(),
		newDropIn("kubeval", dropin.Kubeval),
		newDropIn("kubeconform", dropin.Kubeconform),
	}
}
