package cli

import "github.com/spf13/cobra"

func projectCommands() []*cobra.Command { return nil }
