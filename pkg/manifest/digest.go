package manifest

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Digest stands for content: equal data has equal digests.
type Digest [sha256.Size]byte

// Sum digests values of the types that an [Object] holds, and other digests.
// It panics on any other type, which is a fault in the caller.
func Sum(values ...any) Digest {
	return sha256.Sum256(appendValue(make([]byte, 0, 1024), values))
}

// appendValue writes a tag and a length before each value, so no two values share an encoding.
func appendValue(buf []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(buf, 'n')
	case bool:
		if value {
			return append(buf, 't')
		}
		return append(buf, 'f')
	case int64:
		return binary.AppendVarint(append(buf, 'i'), value)
	case float64:
		return binary.AppendUvarint(append(buf, 'd'), math.Float64bits(value))
	case string:
		return appendText(buf, value)
	case Digest:
		return append(append(buf, 'h'), value[:]...)
	case []any:
		buf = binary.AppendUvarint(append(buf, 'l'), uint64(len(value)))
		for _, item := range value {
			buf = appendValue(buf, item)
		}
		return buf
	case Object:
		return appendFields(buf, value)
	case map[string]any:
		return appendFields(buf, value)
	default:
		panic(fmt.Sprintf("manifest: cannot digest a %T", value))
	}
}

func appendText(buf []byte, text string) []byte {
	return append(binary.AppendUvarint(append(buf, 's'), uint64(len(text))), text...)
}

func appendFields(buf []byte, fields map[string]any) []byte {
	keys := make([]string, 0, 16)
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	buf = binary.AppendUvarint(append(buf, 'm'), uint64(len(keys)))
	for _, key := range keys {
		buf = appendValue(appendText(buf, key), fields[key])
	}
	return buf
}
