package store

// declaration is what the schema cannot say of a table. See [declarations].
type declaration struct {
	export exportRule
	// columns lists every text and bytes column. A table that is never exported lists none.
	columns columns
	// pieces says that a text goes on from row to row, so an erased text may lie across two. The last column of the
	// primary key numbers the pieces, and the columns before it say which text they belong to. Erasing changes a piece's
	// length.
	pieces bool
	// pieceKey names the columns of a unique index that does so, where the primary key does not.
	pieceKey []string
	// afterErase, if set, runs in the write that has erased a text from the row with that primary key. It must bring up to
	// date, or drop, whatever else was made from the row, such as an index or an [opaque] copy.
	afterErase func(tx *Tx, key []any) error
}

type columns map[string]content

// exportRule says when a table is part of an export.
type exportRule int

const (
	always      exportRule = iota + 1
	withSecrets            // only when the operator asks for secrets
	never                  // the store rebuilds it from other tables; erasing does not read it either
)

// content says what a column holds, and so how a text is erased from it. All but the compressed and opaque kinds may
// be stored as text or as bytes.
type content int

const (
	// keyword is an id, a hash, a date or a word that Delta chose. Erasing would break the row, and leaves it.
	keyword content = iota + 1
	// secret is a credential that the daemon needs in the clear. It is exported empty unless the operator asks for
	// secrets. Erasing leaves it, and says so.
	secret
	// signInName is what an agent or a person is known by. Erasing leaves it, and says so, unless the actor is removed.
	signInName
	// opaque is binary data that cannot be searched, such as a git bundle.
	opaque
	// plainText is any text that a person, an agent or another program wrote.
	plainText
	// gzipText is such a text as one whole gzip stream, or empty.
	gzipText
	// derived is a copy that erasing makes anew from its original: a column "folded_name" from the row's "name", or one
	// that an afterErase keeps up to date.
	derived
	// ownJSON is JSON whose member names are Delta's.
	ownJSON
	// callersJSON is JSON that is a caller's throughout, so member names and numbers are erased too.
	callersJSON
	// cachedJSON is JSON that can be done without. It is emptied if it holds an erased text.
	cachedJSON
)
