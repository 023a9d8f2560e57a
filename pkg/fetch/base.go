package fetch

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// gitAddress splits a remote base into its host, with all before it, and the rest.
var gitAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((?:https?|ssh)://[^/]+/|[a-z][a-z0-9-]*@[^:/]+[:/]|github\.com[:/])(.+)$`)
})

// fileName is the one file in the artifact of a URL that names a file.
const fileName = "download.yaml"

// Base asks for what a kustomization names by URL: a file, or a folder in a Git
// repository, in the spellings that kustomize takes. It lies at the returned
// path within the artifact or, if that is empty, at [Artifact.Path].
func Base(address string) (request Request, folder string) {
	plain, query, _ := strings.Cut(strings.TrimPrefix(address, "git::"), "?")
	parts := gitAddress().FindStringSubmatch(plain)
	if parts == nil {
		return Request{protocol: gitRemote, rules: kustomizeRules, url: plain}, "."
	}
	host := parts[1]
	repository, folder, marked := splitRepository(parts[2])
	options, _ := url.ParseQuery(query)
	ref := cmp.Or(options.Get("ref"), options.Get("version"))
	if strings.HasPrefix(address, "http") && (isManifest(address) || !marked && ref == "") {
		return Request{protocol: fileOrGit, rules: kustomizeRules, url: address}, ""
	}
	if strings.HasPrefix(strings.ToLower(host), "github.com") {
		host = "https://github.com/"
	}
	submodules, err := strconv.ParseBool(options.Get("submodules"))
	request = Request{protocol: gitRemote, rules: kustomizeRules, url: host + repository, ref: cmp.Or(ref, "HEAD"), submodules: submodules || err != nil}
	if len(ref) == 40 && strings.Trim(ref, "0123456789abcdef") == "" {
		request.pin, request.ref = ref, ""
	}
	return request, path.Clean("./" + folder)
}

func isManifest(address string) bool {
	plain, _, _ := strings.Cut(address, "?")
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(plain))
}

// splitRepository finds where a repository's path ends and a folder's begins.
// Without a mark that says so, it is after an owner and a name.
func splitRepository(rest string) (repository, folder string, marked bool) {
	if before, after, found := strings.Cut(rest, "_git/"); found {
		name, folder, _ := strings.Cut(after, "/")
		return before + "_git/" + name, folder, true
	}
	if repository, folder, found := strings.Cut(rest, "//"); found {
		return repository, folder, true
	}
	if repository, folder, found := strings.Cut(rest+"/", ".git/"); found {
		return repository + ".git", folder, true
	}
	segments := strings.SplitN(rest, "/", 3)
	if len(segments) < 3 {
		return rest, "", false
	}
	return segments[0] + "/" + segments[1], segments[2], false
}
