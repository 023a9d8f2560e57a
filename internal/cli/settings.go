package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/settings"
)

type silenceKey struct{}

// applySettings gives a command's flags that are not on the command line their values from the repository's settings.
// The commands that render leave that to package checkout, which reads the settings of each revision.
func applySettings(cmd *cobra.Command, args []string) error {
	switch cmd.Name() {
	case "generate", "graph":
	case "validate":
		args = nil // its paths are no repository
	default:
		return nil
	}
	dir, err := repositoryDir(args)
	if err != nil {
		return err
	}
	s, err := settings.LoadDir(dir)
	if err != nil {
		return err
	}
	remember(cmd, s)
	return setFlags(cmd.Flags(), s, dir)
}

func remember(cmd *cobra.Command, s settings.Settings) {
	cmd.SetContext(context.WithValue(cmd.Context(), silenceKey{}, s.Silence))
}

// setFlags applies the settings of the repository in dir.
func setFlags(flags *pflag.FlagSet, s settings.Settings, dir string) error {
	for _, setting := range s.Flags {
		flag := flags.Lookup(setting.Name)
		if flag == nil || flag.Changed {
			continue
		}
		if setting.Path != "" {
			setting.Value += filepath.Join(dir, filepath.FromSlash(setting.Path))
		}
		if err := flag.Value.Set(setting.Value); err != nil {
			return fmt.Errorf("%s: %s: %w", setting.Position, setting.Name, err)
		}
	}
	return nil
}

// silenced gives the rules of the settings that were applied to a command.
func silenced(cmd *cobra.Command) []finding.Silence {
	rules, _ := cmd.Context().Value(silenceKey{}).([]finding.Silence)
	return rules
}
