package webhook

import "slices"

// index lists the serial numbers of entries under hashed keys. Nearly every key
// has one entry, and those are kept without a pointer: the collector would
// otherwise follow one for each object of each inventory, while reviews wait.
type index struct {
	first   map[uint64]uint64
	further map[uint64][]uint64
}

func newIndex() index { return index{map[uint64]uint64{}, map[uint64][]uint64{}} }

func (x index) add(key, serial uint64) {
	if _, taken := x.first[key]; taken {
		x.further[key] = append(x.further[key], serial)
	} else {
		x.first[key] = serial
	}
}

func (x index) remove(key, serial uint64) {
	rest := slices.DeleteFunc(x.get(key), func(other uint64) bool { return other == serial })
	delete(x.first, key)
	delete(x.further, key)
	for _, other := range rest {
		x.add(key, other)
	}
}

func (x index) get(key uint64) []uint64 {
	first, ok := x.first[key]
	if !ok {
		return nil
	}
	return append([]uint64{first}, x.further[key]...)
}
