package helm

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"
	"time"
)

// The functions in this file stand in for those whose result changes from run to
// run. Each result has the form of the real one and depends only on the
// arguments, so it stays the same when other values add or remove calls.

// random stands in for the random functions and the clock.
type random struct {
	// distinct makes each result differ from the last, for a chart that gives objects random names.
	distinct bool
	// later makes every result differ from what it is otherwise, as at the next upgrade.
	later bool
	draws int
}

func (r *random) draw() int {
	if r.draws++; r.distinct {
		return r.draws
	}
	return 0
}

// text makes a function that repeats a pattern. The end of its result is the
// number of the draw, written with the ten given digits.
func (r *random) text(pattern, digits string) func(int) string {
	return func(length int) string {
		length = max(0, length)
		text := []byte(strings.Repeat(pattern, length/len(pattern)+1)[:length])
		for i, n := length-1, r.draw(); i >= 0 && n > 0; i, n = i-1, n/10 {
			text[i] = digits[n%10]
		}
		return string(text)
	}
}

func (r *random) funcs() template.FuncMap {
	word, digit, shift, clock := "random", "1", 0, now()
	if r.later {
		word, digit, shift, clock = "second", "2", 1, now().AddDate(1, 1, 1).Add(time.Hour+time.Minute+time.Second)
	}
	letters := r.text(word, "abcdefghij")
	return template.FuncMap{
		"now": func() time.Time {
			r.draws++
			return clock
		},
		"randAlphaNum": letters, "randAlpha": letters, "randAscii": letters,
		"randNumeric": r.text(digit, "0123456789"),
		"randBytes": func(length int) (string, error) {
			if length < 0 {
				return "", errors.New("the count is negative")
			}
			return base64.StdEncoding.EncodeToString([]byte(letters(length))), nil
		},
		"randInt": func(from, below int) (int, error) {
			if below-from <= 0 {
				return 0, errors.New("the range is empty")
			}
			return from + (r.draw()+shift)%(below-from), nil
		},
		"uuidv4": func() string { return fmt.Sprintf("%d%06da-0000-4000-8000-%012d", shift, r.draw()%1e6, shift) },
	}
}

// now is the time of a render.
func now() time.Time { return time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC) }

func deterministicFuncs(sprig template.FuncMap) template.FuncMap {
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
	sprigRound := sprig["durationRound"].(func(any) string)
	return template.FuncMap{
		"ago": ago,
		"durationRound": func(duration any) string {
			if date, ok := duration.(time.Time); ok {
				duration = int64(now().Sub(date))
			}
			return sprigRound(duration)
		},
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

		"bcrypt": bcrypt,
		"htpasswd": func(user, password string) string {
			if strings.Contains(user, ":") {
				return "invalid username: " + user
			}
			return user + ":" + bcrypt(password)
		},
		"encryptAES": encryptAES,

		// The controller runs on Linux.
		"osBase": path.Base, "osClean": path.Clean, "osDir": path.Dir, "osExt": path.Ext, "osIsAbs": path.IsAbs,
	}
}

func ago(date any) string {
	then := now()
	switch date := date.(type) {
	case time.Time:
		then = date
	case int64:
		then = time.Unix(date, 0)
	case int:
		then = time.Unix(int64(date), 0)
	}
	return now().Sub(then).Round(time.Second).String()
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func bcrypt(password string) string {
	if len(password) > 72 {
		return "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes"
	}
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
