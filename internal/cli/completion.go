package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keelson/keelson/internal/diagram"
	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/source"
)

// registerCompletions tells shells the values of arguments and flags. A flag of
// one name means the same in every command, so this goes by name.
func registerCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		takesDir := strings.Contains(cmd.Use, "[DIR]")
		if takesDir {
			cmd.ValidArgsFunction = completeFolder
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := flagCompletion(flag.Name, takesDir); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails where a command has its own
			}
		})
	}
}

func flagCompletion(name string, takesDir bool) cobra.CompletionFunc {
	switch name {
	case "output":
		return offer(outputFormats)
	case "fail-on":
		return offerFixed("error", "warning", "unchecked")
	case "dialect":
		return offerFixed("opt-in", "opt-out")
	case "log-level":
		return offerFixed("debug", "info", "warn", "error")
	case "kubernetes-version":
		return offer(func(*cobra.Command, []string) []string { return versionNames(schema.Minors()) })
	case "flux-version":
		return offer(fluxVersions)
	case "base", "head":
		return offer(gitRevisions)
	case "context":
		return offer(kubeContexts)
	case "out", "repo", "cache-dir":
		return completeFolder
	case "cluster": // guard's is that of a kubeconfig
		if takesDir {
			return offer(func(_ *cobra.Command, args []string) []string {
				return clusterValues(args, func(c fleet.Cluster) string { return c.Name })
			})
		}
	case "path":
		return offer(func(_ *cobra.Command, args []string) []string {
			return clusterValues(args, func(c fleet.Cluster) string { return c.Entry })
		})
	}
	return nil
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// offer completes from a list. Names come from repositories, and a shell may
// expand what it is offered, so only plain words are.
func offer(values func(cmd *cobra.Command, args []string) []string) cobra.CompletionFunc {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./@:+", r)
	}
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(values(cmd, args), func(value string) bool {
			return value == "" || !strings.HasPrefix(value, typed) || strings.ContainsFunc(value, special)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func offerFixed(values ...string) cobra.CompletionFunc {
	return offer(func(*cobra.Command, []string) []string { return slices.Clone(values) })
}

func outputFormats(cmd *cobra.Command, _ []string) []string {
	formats := "text, json"
	switch cmd.Name() {
	case "check", "validate":
		formats = report.Formats()
	case "plan":
		formats = report.PlanFormats()
	case "render":
		formats = "yaml, json"
	case "graph":
		formats = diagram.Formats
	}
	return strings.Split(formats, ", ")
}

func versionNames[V fmt.Stringer](versions []V) []string {
	names := make([]string, len(versions))
	for i, version := range versions {
		names[i] = version.String()
	}
	return names
}

func fluxVersions(*cobra.Command, []string) []string {
	var known []render.FluxVersion
	for version := render.NewestFlux; version > 0; version-- {
		known = append(known, version)
	}
	return versionNames(known)
}

// Completion has nowhere to show an error, so the functions below then offer nothing.

func clusterValues(args []string, value func(fleet.Cluster) string) (values []string) {
	dir, err := repositoryDir(args)
	if err != nil {
		return nil
	}
	tree, err := source.Dir(dir)
	if err != nil {
		return nil
	}
	found, err := fleet.Open(tree, fleet.Options{})
	if err != nil {
		return nil
	}
	for _, cluster := range found.Clusters {
		values = append(values, value(cluster))
	}
	return values
}

func gitRevisions(cmd *cobra.Command, args []string) []string {
	dir, err := repositoryDir(args)
	if err != nil {
		return nil
	}
	git, err := source.OpenGit(cmd.Context(), dir)
	if err != nil {
		return nil
	}
	defer git.Close()
	const most = 1000
	names, _ := git.Refs(cmd.Context(), most)
	return append(names, "HEAD")
}

func kubeContexts(cmd *cobra.Command, _ []string) (names []string) {
	file, _ := cmd.Flags().GetString("kubeconfig")
	config, err := kubeconfigLoader(file, "").RawConfig()
	if err != nil {
		return nil
	}
	for name := range config.Contexts {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}
