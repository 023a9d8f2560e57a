package cli

import "github.com/spf13/cobra"

func manifestCommands() []*cobra.Command { return []*cobra.Command{newValidate()} }
