package disk

// Fold commits to the journal, however small the changes.
func (d *Disk) Fold(changes map[string][]byte) error { return d.fold(changes) }

const RecentSize = recentSize
