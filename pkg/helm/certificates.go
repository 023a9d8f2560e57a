package helm

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"sync"
	"text/template"
)

// certificate has the fields of sprig's type of that name.
type certificate struct{ Cert, Key string }

const standInName = "keelson stand-in"

// standInKey is the key of every stand-in certificate. Ed25519 signatures are deterministic.
var standInKey = sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) })

func standInKeyPEM() string {
	der, _ := x509.MarshalPKCS8PrivateKey(standInKey()) // it takes this kind of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// certificateFuncs stand in for those that make keys. Sprig's own still judge the arguments.
func certificateFuncs(sprig template.FuncMap) template.FuncMap {
	selfSigned := func(name string, ips, hosts []any, days int, key string) (certificate, error) {
		if _, err := callForCertificate(sprig["genSelfSignedCertWithKey"], name, ips, hosts, days, key); err != nil {
			return certificate{}, err
		}
		return newCertificate(key, name, ips, hosts)
	}
	authority := func(name string, days int, key string) (certificate, error) {
		if _, err := callForCertificate(sprig["genCAWithKey"], name, days, key); err != nil {
			return certificate{}, err
		}
		return newCertificate(key, name)
	}
	signed := func(name string, ips, hosts []any, days int, ca certificate, key string) (certificate, error) {
		if err := ca.canSign(); err != nil {
			return certificate{}, err
		}
		return selfSigned(name, ips, hosts, days, key)
	}
	return template.FuncMap{
		"genPrivateKey": func(kind string) string {
			if !slices.Contains([]string{"", "rsa", "dsa", "ecdsa", "ed25519"}, kind) {
				return "Unknown type " + kind
			}
			return standInKeyPEM()
		},
		"buildCustomCert": func(cert, key string) (certificate, error) {
			return callForCertificate(sprig["buildCustomCert"], cert, key)
		},
		"genCA": func(name string, days int) (certificate, error) {
			return authority(name, days, standInKeyPEM())
		},
		"genCAWithKey": authority,
		"genSelfSignedCert": func(name string, ips, hosts []any, days int) (certificate, error) {
			return selfSigned(name, ips, hosts, days, standInKeyPEM())
		},
		"genSelfSignedCertWithKey": selfSigned,
		"genSignedCert": func(name string, ips, hosts []any, days int, ca certificate) (certificate, error) {
			return signed(name, ips, hosts, days, ca, standInKeyPEM())
		},
		"genSignedCertWithKey": signed,
	}
}

// callForCertificate calls a function of sprig, whose result's type is not exported.
func callForCertificate(function any, args ...any) (certificate, error) {
	values := make([]reflect.Value, len(args))
	for i, arg := range args {
		values[i] = reflect.ValueOf(arg)
	}
	results := reflect.ValueOf(function).Call(values)
	err, _ := results[1].Interface().(error)
	return results[0].Convert(reflect.TypeFor[certificate]()).Interface().(certificate), err
}

// canSign refuses an authority whose key is not its certificate's. A stand-in goes with any key.
func (c certificate) canSign() error {
	if block, _ := pem.Decode([]byte(c.Cert)); block != nil {
		if parsed, err := x509.ParseCertificate(block.Bytes); err == nil && parsed.Subject.CommonName == standInName {
			return nil
		}
	}
	_, err := tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
	return err
}

// newCertificate makes one that parses, that has long expired, and that changes with its names.
func newCertificate(keyPEM string, names ...any) (certificate, error) {
	serial, key := sha256.Sum256(fmt.Append(nil, names...)), standInKey()
	fields := &x509.Certificate{
		Subject: pkix.Name{CommonName: standInName}, SerialNumber: new(big.Int).SetBytes(serial[:8]), NotBefore: now(), NotAfter: now(),
	}
	der, err := x509.CreateCertificate(nil, fields, fields, key.Public(), key)
	return certificate{string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), keyPEM}, err
}
