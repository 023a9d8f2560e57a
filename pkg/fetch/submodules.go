package fetch

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// maxSubmoduleDepth is how deep Flux follows submodules of submodules.
const maxSubmoduleDepth = 10

// checkout is a commit that has been fetched, and the place of its files in an artifact.
type checkout struct {
	url, commit, folder string
	submodules          bool
	depth               int
}

// addFiles adds the files of a commit, and those of its submodules if they are asked for.
func (r scratchRepository) addFiles(ctx context.Context, files map[string][]byte, c checkout) error {
	own, err := r.files(ctx, c.commit)
	if err != nil {
		return err
	}
	for name, data := range own {
		files[path.Join(c.folder, name)] = data
	}
	if err := checkSize(files); err != nil {
		return err
	}
	if !c.submodules || own[".gitmodules"] == nil || c.depth == maxSubmoduleDepth {
		return nil
	}
	submodules, err := r.submodules(ctx, c)
	if err != nil {
		return err
	}
	for _, submodule := range submodules {
		err := r.fetchCommit(ctx, submodule.url, submodule.commit)
		if err == nil {
			err = r.addFiles(ctx, files, submodule)
		}
		if err != nil {
			return fmt.Errorf("the submodule %s: %w", submodule.folder, err)
		}
	}
	return nil
}

func checkSize(files map[string][]byte) error {
	size := 0
	for _, data := range files {
		size += len(data)
	}
	if size > MaxUnpackedBytes || len(files) > MaxFiles {
		return fmt.Errorf("with its submodules, the commit holds more than %d MiB or %d files", MaxUnpackedBytes>>20, MaxFiles)
	}
	return nil
}

// submodules lists the links to other commits that .gitmodules gives a URL for.
func (r scratchRepository) submodules(ctx context.Context, c checkout) ([]checkout, error) {
	config, err := r.run(ctx, "config", "--null", "--list", "--no-includes", "--blob", c.commit+":.gitmodules")
	if err != nil {
		return nil, err
	}
	settings, urls := map[string]string{}, map[string]string{}
	for setting := range strings.SplitSeq(config, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = value
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if section, isPath := strings.CutSuffix(key, ".path"); isPath {
			urls[path.Clean(settings[key])] = settings[section+".url"]
		}
	}
	tree, err := r.run(ctx, "ls-tree", "-r", "-z", c.commit)
	if err != nil {
		return nil, err
	}
	var submodules []checkout
	for entry := range strings.SplitSeq(tree, "\x00") {
		link, isLink := strings.CutPrefix(entry, "160000 commit ")
		if commit, folder, _ := strings.Cut(link, "\t"); isLink && urls[folder] != "" {
			submodules = append(submodules, checkout{submoduleURL(c.url, urls[folder]), commit, path.Join(c.folder, folder), true, c.depth + 1})
		}
	}
	return submodules, nil
}

// submoduleURL resolves a URL such as ../other.git against that of the repository which has the submodule.
func submoduleURL(parent, address string) string {
	parts := gitAddress().FindStringSubmatch(parent)
	if parts == nil || !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	return parts[1] + path.Join(parts[2], address)
}
