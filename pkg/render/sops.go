package render

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Masked stands for a value that is encrypted with SOPS.
const Masked = "**SOPS**"

const ciphertextPrefix = "ENC[AES256_GCM,"

func isSecret(data manifest.Object) bool { return data.Kind() == "Secret" && data.APIVersion() == "v1" }

// mask hides what SOPS encrypted, as flux build does, and lists those fields.
// The object itself may be encrypted, or the files that generated a Secret.
func mask(data manifest.Object) (manifest.Object, []manifest.Path) {
	sealed := data.Text("sops", "mac") != ""
	if !sealed && !isSecret(data) {
		return data, nil
	}
	var fields []manifest.Path
	if sealed {
		data = data.Without("sops")
	}
	if isSecret(data) {
		data, fields = maskSecret(data, sealed)
	}
	if sealed {
		data = data.Clone()
		maskCiphertext(map[string]any(data), nil, &fields)
	}
	return data, fields
}

func maskSecret(data manifest.Object, sealed bool) (manifest.Object, []manifest.Path) {
	var fields []manifest.Path
	text := Masked
	if data.Text("type") == "kubernetes.io/dockerconfigjson" {
		text = `{"mask":"` + Masked + `"}`
	}
	for _, section := range []string{"data", "stringData"} {
		fromEnvFile := data.Get(section, "sops_mac") != nil
		for _, key := range slices.Sorted(maps.Keys(data.Map(section))) {
			value, shown := data.Text(section, key), text
			if section == "data" {
				value, shown = decodeBase64(value), base64.StdEncoding.EncodeToString([]byte(text))
			}
			switch {
			case fromEnvFile && strings.HasPrefix(key, "sops_"):
				data = data.Without(section, key)
			case sealed || strings.Contains(value, ciphertextPrefix):
				data, fields = data.With(shown, section, key), append(fields, manifest.Keys(section, key))
			}
		}
	}
	return data, fields
}

func maskCiphertext(value any, at manifest.Path, fields *[]manifest.Path) any {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = maskCiphertext(value[key], at.Key(key), fields)
		}
	case []any:
		for i, item := range value {
			value[i] = maskCiphertext(item, at.Index(i), fields)
		}
	case string:
		if strings.HasPrefix(value, ciphertextPrefix) {
			*fields = append(*fields, at)
			return Masked
		}
	}
	return value
}

// decodeBase64 gives what can be read of a Secret's data value. Validation reports the rest.
func decodeBase64(text string) string {
	data, _ := base64.StdEncoding.DecodeString(text)
	return string(data)
}

// checkEncrypted says what becomes of an object that holds ciphertext.
func (k *reconcile) checkEncrypted(object *Object, t *template) {
	const policy = KustomizeGroup + "/decrypt"
	sealed, optsOut := t.built["sops"] != nil, strings.EqualFold(t.built.Annotation(policy), "disabled")
	decrypted := !optsOut && (k.owner.Spec()["decryption"] != nil || k.owner.Implied)
	// Another operator may own the encryption of a custom resource, as with a SopsSecret.
	if decrypted || sealed && t.built.ID().Group != "" {
		k.owner.Report(object.Unchecked(Encrypted, nil, 1, "the values that SOPS encrypts are not checked"))
		return
	}
	f := object.Finding(finding.Warning, NoDecryption, nil, "this is encrypted, but "+k.owner.ID().String()+" does not decrypt")
	f.Hint = "set spec.decryption.provider: sops"
	switch {
	case optsOut:
		f.Message, f.Hint = f.Message+" it, so it applies the ciphertext", "remove the annotation "+policy
	case sealed && isSecret(t.built):
		f.Severity, f.Message = finding.Error, "this Secret is encrypted, but "+k.owner.ID().String()+" does not decrypt, so it fails"
		k.owner.Fail(f)
		return
	default:
		f.Message += ", so it applies the ciphertext"
	}
	k.owner.Report(f)
}
