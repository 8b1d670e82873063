package store

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"delta/protocol"
)

// Directory is a copy of the small tables that nearly every call needs: actors, sessions, projects and rules. It never
// changes once it is shared; a write that touches those tables works on its own copy, and must emit an event about an
// agent, operator, project or rule, which is how the copy is published here and how other daemons know to load theirs.
type Directory struct {
	taskIDs  taskIDs
	actors   map[ActorNumber]*Actor
	names    map[string]ActorNumber // ids and folded names
	keys     map[string]ActorNumber // by hash
	sessions map[string]Session     // by hash
	projects map[protocol.ID]*protocol.Project
	rules    ruleSet
}

// Directory returns the committed directory.
func (db *DB) Directory() *Directory { return db.directory.Load() }

func changesDirectory(e *Event) bool {
	return slices.Contains([]string{"agent", "operator", "project", "database"}, e.Type.Subject()) || changesRules(e)
}

func (r *Reader) loadDirectory() (*Directory, error) {
	d := &Directory{
		actors: map[ActorNumber]*Actor{}, names: map[string]ActorNumber{}, keys: map[string]ActorNumber{},
		sessions: map[string]Session{}, projects: map[protocol.ID]*protocol.Project{},
	}
	for _, load := range []func(*Directory) error{r.loadTaskIDs, r.loadActors, r.loadSessions, r.loadProjects, r.loadRules} {
		if err := load(d); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (tx *Tx) editDirectory() *Directory {
	if !tx.ownsDirectory {
		d := tx.Directory
		tx.Directory = &Directory{
			taskIDs: d.taskIDs, actors: maps.Clone(d.actors), names: maps.Clone(d.names), keys: maps.Clone(d.keys),
			sessions: maps.Clone(d.sessions), projects: maps.Clone(d.projects), rules: d.rules,
		}
		tx.ownsDirectory = true
	}
	return tx.Directory
}

func (tx *Tx) changedDirectory() *Directory {
	if tx.Directory == tx.baseDirectory {
		return nil
	}
	return tx.Directory
}

// FoldName gives names that differ only in letter case, spacing or Unicode form the same spelling.
func FoldName(name string) string {
	return cases.Fold().String(norm.NFKC.String(strings.Join(strings.Fields(name), " ")))
}
