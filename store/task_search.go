package store

import (
	"strings"
	"unicode"

	"delta/protocol"
	"delta/task"
)

// Tasks are found by substring, so their index holds trigrams. It is fed a block at a time, which costs far less than
// a row at a time; a search reads the tasks of the unfinished block directly.
const (
	searchBlock = 256
	// A longer text is indexed at once, or a block of them would hold up the writer.
	maxUnindexedBytes = 1024
	// A text that more tasks than this hold is found sooner by reading tasks in order until the page is full.
	maxSearchCandidates = 2000
	maxSearchTrigrams   = 24

	// The padding makes each character, and each pair, the start of some trigram.
	indexTasks = "INSERT INTO task_search (rowid, text) SELECT number, content || '\n' || description || '\n\n' FROM tasks " +
		"WHERE number BETWEEN ? AND ? AND NOT EXISTS (SELECT 1 FROM task_search WHERE task_search.rowid = number)"
)

func (tx *Tx) indexText(t, old *Task) error {
	switch {
	case old == nil && t.Number%searchBlock == 0:
		return tx.exec(indexTasks, t.Number-searchBlock+1, t.Number)
	case old == nil && len(t.Content)+len(t.Description) > maxUnindexedBytes:
		return tx.exec(indexTasks, t.Number, t.Number)
	case old != nil && (t.Content != old.Content || t.Description != old.Description):
		return tx.reindexText(t.Number)
	}
	return nil
}

func (tx *Tx) reindexText(number int64) error {
	if err := tx.exec("DELETE FROM task_search WHERE rowid = ?", number); err != nil {
		return err
	}
	return tx.exec(indexTasks, number, number)
}

// searchCandidates returns a short list that includes every task holding text. ok is false if there is no such list.
func (r *Reader) searchCandidates(text string, most int) (numbers []int64, ok bool, err error) {
	runes := []rune(text)
	switch {
	case len(runes) >= 3:
		condition, pattern := r.dialect.searchCondition(runes)
		numbers, err = column[int64](r, "SELECT rowid FROM task_search WHERE "+condition+" LIMIT ?", pattern, most+1)
	case r.dialect.SQLite:
		// Many Chinese and Japanese words have two characters.
		folded := strings.ToLower(strings.ToUpper(text))
		numbers, err = column[int64](r, "SELECT doc FROM task_search_terms WHERE term >= ? AND term <= ? LIMIT ?",
			folded, folded+string(unicode.MaxRune), most+1)
	default:
		return nil, false, nil
	}
	if err != nil || len(numbers) > most {
		return nil, false, err
	}
	last, err := r.lastTaskNumber()
	if err != nil {
		return nil, false, err
	}
	for number := last - last%searchBlock + 1; number <= last; number++ {
		numbers = append(numbers, number)
	}
	return numbers, true, nil
}

func (d dialect) searchCondition(text []rune) (condition, pattern string) {
	if !d.SQLite {
		operator, pattern := d.contains(string(text))
		return "text " + operator + " ?", pattern
	}
	var trigrams []string
	for i, step := len(text)-3, 2+len(text)/maxSearchTrigrams; i >= 0; i -= step {
		trigrams = append(trigrams, `"`+strings.ReplaceAll(string(text[i:i+3]), `"`, `""`)+`"`)
	}
	return "task_search MATCH ?", strings.Join(trigrams, " ")
}

// Title is a task's number and content.
type Title struct {
	Number  int64
	Content string
}

// SimilarTitles returns unfinished tasks among which to look for a duplicate: the newest, and those that hold one of
// the words, where few tasks do.
func (r *Reader) SimilarTitles(words []string) ([]Title, error) {
	const newest, perWord, mostWords = 1000, 100, 12
	staged, err := r.stagedTasks()
	if err != nil {
		return nil, err
	}
	shown := staged.andOutside("number")
	var branches []selection
	for _, stage := range task.UnfinishedStages {
		for priority := protocol.FirstPriority; priority <= protocol.LastPriority; priority++ {
			branches = append(branches, selection{query: "SELECT number FROM tasks WHERE " + atStage(stage) + " AND priority = " + itoa(priority) + shown})
		}
	}
	query, _ := r.dialect.merge(branches, " ORDER BY 1 DESC LIMIT "+itoa(newest))
	numbers, err := column[int64](r, query)
	if err != nil {
		return nil, err
	}
	if len(numbers) == newest {
		for _, word := range words[:min(len(words), mostWords)] {
			holding, _, err := r.searchCandidates(word, perWord)
			if err != nil {
				return nil, err
			}
			numbers = append(numbers, holding...)
		}
	}
	fields := func(t *Title) []any { return []any{&t.Number, &t.Content} }
	return all(r, fields, "SELECT number, content FROM tasks WHERE NOT done AND "+r.dialect.among("number")+shown, asJSON(&numbers))
}
