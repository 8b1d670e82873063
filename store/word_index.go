package store

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// wordIndex finds the rows of a table by their terms, through the database's own text index. It is the name that a
// migration gave to [dialect.WordIndex], and ends in "_words".
//
// It holds hashes of terms. So no term can be read as query syntax, both databases match alike, and an erased text
// leaves no words behind in the index's pages.
type wordIndex string

// FTS5 writes a segment for each statement, so rows wait in a plain table and enter it a block at a time. PostgreSQL's
// index keeps such a list by itself.
const wordBlock = 128

// A row with more terms enters the index at once, or a block of them would hold up the writer.
const maxWaitingTerms = 128

// WordIndex returns the statements that create an index. Migrations call it.
func (d dialect) WordIndex(name string) string {
	if d.SQLite {
		return fmt.Sprintf(`CREATE VIRTUAL TABLE %[1]s USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii', detail = none);
CREATE TABLE %[1]s_waiting (number INTEGER PRIMARY KEY, words TEXT NOT NULL);`, name)
	}
	return fmt.Sprintf(`CREATE TABLE %[1]s (number BIGINT PRIMARY KEY, words TSVECTOR NOT NULL);
CREATE INDEX %[1]s_terms ON %[1]s USING gin (words);`, name)
}

// hashTerms gives each term a token of one width, so that no token is part of another.
func hashTerms(terms []string) []string {
	tokens := make([]string, len(terms))
	hash := fnv.New64a()
	for i, term := range terms {
		hash.Reset()
		_, _ = hash.Write([]byte(term)) // never fails
		tokens[i] = strconv.FormatUint(hash.Sum64()>>9|1<<55, 32)
	}
	return tokens
}

// indexWords adds a row that is not in the index. It can be found at once.
func (tx *Tx) indexWords(index wordIndex, number int64, terms []string) error {
	name := string(index)
	words := strings.Join(hashTerms(terms), " ")
	if !tx.dialect.SQLite {
		return tx.exec("INSERT INTO "+name+" (number, words) VALUES (?, array_to_tsvector(string_to_array(?, ' ')))", number, words)
	}
	into := name + "_waiting (number, words)"
	if len(terms) > maxWaitingTerms {
		into = name + " (rowid, words)"
	}
	if err := tx.exec("INSERT INTO "+into+" VALUES (?, ?)", number, words); err != nil {
		return err
	}
	if number%wordBlock != 0 {
		return nil
	}
	if err := tx.exec("INSERT INTO " + name + " (rowid, words) SELECT number, words FROM " + name + "_waiting ORDER BY number"); err != nil {
		return err
	}
	return tx.exec("DELETE FROM " + name + "_waiting")
}

// unindexWords removes a row, if it is in the index.
func (tx *Tx) unindexWords(index wordIndex, number int64) error {
	name := string(index)
	if !tx.dialect.SQLite {
		return tx.exec("DELETE FROM "+name+" WHERE number = ?", number)
	}
	if err := tx.exec("DELETE FROM "+name+"_waiting WHERE number = ?", number); err != nil {
		return err
	}
	return tx.exec("DELETE FROM "+name+" WHERE rowid = ?", number)
}

// holdingWords returns the highest numbers, highest first, of the rows that hold every term and meet the conditions.
// tables lists what the conditions need, and they tie it to the index, which is called w: "commits c" goes with
// "c.number = w.number". Join further tables with CROSS JOIN, which keeps SQLite reading the index first.
func (r *Reader) holdingWords(index wordIndex, terms []string, tables string, c conditions, limit int) (numbers []int64, err error) {
	if len(terms) == 0 {
		return nil, nil
	}
	name := string(index)
	tokens := hashTerms(terms)
	read := func(matching string, wanted any) error {
		found, err := column[int64](r, "SELECT w.number FROM ("+matching+") w CROSS JOIN "+tables+c.where()+" ORDER BY w.number DESC LIMIT ?",
			slices.Concat([]any{wanted}, c.args, []any{limit})...)
		numbers = append(numbers, found...)
		return err
	}
	indexed, wanted := "SELECT number FROM "+name+" WHERE words @@ CAST(CAST(? AS TEXT) AS tsquery)", strings.Join(tokens, " & ")
	if r.dialect.SQLite {
		indexed, wanted = "SELECT rowid AS number FROM "+name+" WHERE "+name+" MATCH ?", strings.Join(tokens, " ")
		waiting := "SELECT number FROM " + name + "_waiting WHERE NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(words, value) = 0)"
		if err := read(waiting, asJSON(&tokens)); err != nil {
			return nil, err
		}
	}
	if err := read(indexed, wanted); err != nil {
		return nil, err
	}
	slices.SortFunc(numbers, func(a, b int64) int { return cmp.Compare(b, a) })
	return numbers[:min(len(numbers), limit)], nil
}
