package helm

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"text/template"
	"time"
)

// The functions in this file stand in for those whose result changes from run to
// run. Each result has the form of the real one and depends only on the
// arguments, so it stays the same when other values add or remove calls.

// chance stands in for the random functions.
type chance struct {
	// distinct makes each result differ from the last, for a chart that names objects by chance.
	distinct bool
	draws    int
}

func (c *chance) draw() int {
	if c.draws++; c.distinct {
		return c.draws
	}
	return 0
}

// text repeats a pattern, and ends it in a draw's digits, spelled in the given ten.
func (c *chance) text(pattern, digits string) func(int) string {
	return func(length int) string {
		length = max(0, min(length, MaxOutputBytes))
		text := []byte(strings.Repeat(pattern, length/len(pattern)+1)[:length])
		for i, n := length-1, c.draw(); i >= 0 && n > 0; i, n = i-1, n/10 {
			text[i] = digits[n%10]
		}
		return string(text)
	}
}

func (c *chance) funcs() template.FuncMap {
	letters := c.text("random", "abcdefghij")
	return template.FuncMap{
		"randAlphaNum": letters, "randAlpha": letters, "randAscii": letters,
		"randNumeric": c.text("1", "0123456789"),
		"randBytes":   func(length int) string { return base64.StdEncoding.EncodeToString([]byte(letters(length))) },
		"randInt":     func(from, below int) int { return from + c.draw()%(below-from) },
		"uuidv4":      func() string { return fmt.Sprintf("%08da-0000-4000-8000-000000000000", c.draw())[1:] },
	}
}

// now is the time of every render.
func now() time.Time { return time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC) }

func steadyFuncs(sprig template.FuncMap) template.FuncMap {
	sprigDate := sprig["dateInZone"].(func(string, any, string) string)
	dateInZone := func(layout string, date any, zone string) string {
		switch date.(type) {
		case time.Time, *time.Time, int, int32, int64:
		default:
			date = now()
		}
		if zone == "Local" {
			zone = "UTC" // the controller's
		}
		return sprigDate(layout, date, zone)
	}
	authority := func(name string, _ int) (certificate, error) { return newCertificate(name) }
	selfSigned := func(name string, ips, hosts []any, _ int) (certificate, error) {
		return newCertificate(name, ips, hosts)
	}
	signed := func(name string, ips, hosts []any, _ int, _ any) (certificate, error) {
		return newCertificate(name, ips, hosts)
	}
	return template.FuncMap{
		"now":        now,
		"ago":        func(any) string { return "0s" },
		"dateInZone": dateInZone, "date_in_zone": dateInZone,
		"date":           func(layout string, date any) string { return dateInZone(layout, date, "UTC") },
		"htmlDate":       func(date any) string { return dateInZone(time.DateOnly, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return dateInZone(time.DateOnly, date, zone) },
		"mustToDate":     time.Parse,
		"toDate": func(layout, text string) time.Time {
			date, _ := time.Parse(layout, text)
			return date
		},

		"shuffle": func(text string) string { return text },
		"keys":    sortedKeys,
		"values": func(fields map[string]any) []any {
			values := []any{}
			for _, key := range sortedKeys(fields) {
				values = append(values, fields[key])
			}
			return values
		},

		"bcrypt":        bcrypt,
		"htpasswd":      func(user, password string) string { return user + ":" + bcrypt(password) },
		"encryptAES":    encryptAES,
		"genPrivateKey": func(string) (string, error) { return keyPEM() },
		"genCA":         authority, "genSelfSignedCert": selfSigned, "genSignedCert": signed,
		"genCAWithKey": func(name string, days int, key string) (certificate, error) {
			return withKey(key)(authority(name, days))
		},
		"genSelfSignedCertWithKey": func(name string, ips, hosts []any, days int, key string) (certificate, error) {
			return withKey(key)(selfSigned(name, ips, hosts, days))
		},
		"genSignedCertWithKey": func(name string, ips, hosts []any, days int, ca any, key string) (certificate, error) {
			return withKey(key)(signed(name, ips, hosts, days, ca))
		},
	}
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func bcrypt(password string) string {
	sum := sha512.Sum512([]byte(password))
	return fmt.Sprintf("$2a$10$%x", sum)[:60]
}

// encryptAES takes a vector of zeros, so that the real decryptAES still undoes it.
func encryptAES(password, plain string) (string, error) {
	key := make([]byte, 32)
	copy(key, password)
	block, err := aes.NewCipher(key)
	if plain == "" || err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	data := slices.Concat(make([]byte, aes.BlockSize), []byte(plain), bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
	return base64.StdEncoding.EncodeToString(data), nil
}

// certificate has the fields that templates read.
type certificate struct{ Cert, Key string }

// publicKnowledge is the key of every stand-in certificate. Its kind signs without chance.
func publicKnowledge() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
}

func keyPEM() (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(publicKnowledge())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}

// newCertificate makes one that parses, that has long expired, and that changes with its names.
func newCertificate(names ...any) (certificate, error) {
	serial, key := sha256.Sum256(fmt.Append(nil, names...)), publicKnowledge()
	fields := &x509.Certificate{
		Subject: pkix.Name{CommonName: "keelson stand-in"}, SerialNumber: new(big.Int).SetBytes(serial[:8]), NotBefore: now(), NotAfter: now(),
	}
	der, err := x509.CreateCertificate(nil, fields, fields, key.Public(), key)
	if err != nil {
		return certificate{}, err
	}
	private, err := keyPEM()
	return certificate{string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), private}, err
}

func withKey(key string) func(certificate, error) (certificate, error) {
	return func(c certificate, err error) (certificate, error) { return certificate{c.Cert, key}, err }
}
