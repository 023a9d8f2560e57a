package project

// AsKustodian returns the project as Kustodian would have deployed it, if it may
// have: its opt-in releases paid no heed to enabled. Otherwise it returns p.
func (p *Project) AsKustodian() *Project {
	if p.Dialect != OptIn || p.DeclaresDialect() {
		return p
	}
	other := *p
	other.enableAll = true
	return &other
}
