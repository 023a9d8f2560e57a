package proxy

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// childFlags stay with kubectl. None of them can lead it past the proxy, and some subcommands have a --user of their own.
var childFlags = []string{"namespace", "cache-dir", "request-timeout", "user"}

// TakeConnectionFlags moves the flags that choose a cluster or an identity from
// kubectl's arguments into flags, so that the proxy connects as kubectl would
// have. It returns the other arguments.
func TakeConnectionFlags(args []string, flags *pflag.FlagSet) ([]string, error) {
	var rest []string
	kuberc := os.Getenv("KUBERC")
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			rest = append(rest, args[i:]...)
			break
		}
		name, value, hasValue := flagIn(args[i])
		flag := flags.Lookup(name)
		switch {
		case name == "kuberc" && hasValue:
			kuberc = value
		case name == "kuberc" && i+1 < len(args):
			kuberc = args[i+1]
		}
		switch {
		case flag == nil || slices.Contains(childFlags, name):
			rest = append(rest, args[i])
			continue
		case hasValue:
		case flag.NoOptDefVal != "":
			value = flag.NoOptDefVal
		case i+1 == len(args):
			return nil, fmt.Errorf("kubectl's flag --%s needs a value", name)
		default:
			i++
			value = args[i]
		}
		if flag.Value.Set(value) != nil {
			return nil, fmt.Errorf("kubectl's flag --%s has a value of the wrong type", name)
		}
	}
	return rest, checkPreferences(kuberc)
}

// HasFlag reports whether kubectl's arguments give a flag.
func HasFlag(args []string, flag string) bool {
	for _, arg := range args {
		if name, _, _ := flagIn(arg); name == flag || arg == "--" {
			return name == flag
		}
	}
	return false
}

// flagIn reads an argument as kubectl does, which takes an underscore for a hyphen.
func flagIn(arg string) (name, value string, hasValue bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, value, hasValue = strings.Cut(long, "=")
		return strings.ReplaceAll(name, "_", "-"), value, hasValue
	}
	if value, ok := strings.CutPrefix(arg, "-s"); ok {
		return "server", strings.TrimPrefix(value, "="), value != ""
	}
	return "", "", false
}

// checkPreferences refuses a kuberc that could add one of the two flags that lead past the proxy.
func checkPreferences(file string) error {
	if file == "off" {
		return nil
	}
	home, _ := os.UserHomeDir()
	file = cmp.Or(file, filepath.Join(home, ".kube", "kuberc"))
	data, _ := os.ReadFile(file) // kubectl cannot use what cannot be read
	for _, flag := range []string{"kubeconfig", "proxy-url", "proxy_url"} {
		if strings.Contains(string(data), flag) {
			return fmt.Errorf("%s mentions %s, which could lead kubectl past the guard; set KUBERC=off for this command", file, flag)
		}
	}
	return nil
}
