package memory

import (
	"slices"
	"strings"

	"delta/daemon/memory/rank"
	"delta/daemon/work"
	"delta/store"
)

const (
	// tieWeight multiplies the relevance of a memory whose task is tied to the one at hand.
	tieWeight = 2.0
	// inheritedMemories is how many come from the tasks that this one depends on, even with no word in common.
	inheritedMemories = 3
)

// favourTied raises the memories from the task's dependencies, from its plan or delegation, and from tasks that changed
// the same files.
func (b *briefer) favourTied(r *store.Reader, weighed []scored) ([]scored, error) {
	dependencies, err := r.Dependencies(b.task.Number)
	if err != nil {
		return nil, err
	}
	required := work.Each(dependencies, func(d store.Dependency) int64 { return d.Requires })
	tied, err := b.tiedAmong(r, work.Each(weighed, func(m scored) int64 { return m.Task }))
	if err != nil {
		return nil, err
	}
	for i, m := range weighed {
		if tied[m.Task] || slices.Contains(required, m.Task) {
			weighed[i].hit.Score *= tieWeight
		}
	}
	inherited, err := r.LatestMemoriesOfTasks(b.agent, required, inheritedMemories)
	if err != nil {
		return nil, err
	}
	for _, m := range inherited {
		if !slices.ContainsFunc(weighed, func(other scored) bool { return other.Number == m.Number }) {
			weighed = append(weighed, scored{m, rank.Hit{Number: m.Number, Score: rank.Relevant, At: m.OccurredAt}})
		}
	}
	return weighed, nil
}

func (b *briefer) tiedAmong(r *store.Reader, tasks []int64) (map[int64]bool, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	kin, err := r.KinOf(append(tasks, b.task.Number))
	if err != nil {
		return nil, err
	}
	touched := b.namedFiles()
	for _, k := range kin {
		if k.Task != b.task.Number {
			continue
		}
		for _, path := range k.Paths {
			touched[path] = true
		}
	}
	tied := map[int64]bool{}
	for _, k := range kin {
		tied[k.Task] = k.Root == b.task.RootNumber() || slices.ContainsFunc(k.Paths, func(path string) bool { return touched[path] })
	}
	return tied, nil
}

// namedFiles returns the words of the task's text that could be paths, since a new task has changed no file yet.
func (b *briefer) namedFiles() map[string]bool {
	separates := func(r rune) bool { return strings.ContainsRune(" \t\r\n`'\"()[]<>,;:", r) }
	named := map[string]bool{}
	for word := range strings.FieldsFuncSeq(b.task.Content+"\n"+b.task.Description, separates) {
		word = strings.TrimPrefix(strings.TrimRight(word, ".?!"), "./")
		if strings.ContainsAny(word, "./") {
			named[word] = true
		}
	}
	return named
}
