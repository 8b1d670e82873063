package protocol

// The daemon masks the credentials in every string of a write's input, and of a reply to an agent's key. A field's
// MaskTag changes that.
const (
	MaskTag = "mask"
	// MaskNothing is for a field that must stay exact: a secret that the daemon needs, or a diff.
	MaskNothing = "-"
	// MaskAll also masks any value that is given to a name such as "password". It is for notes, which hold no code.
	MaskAll = "all"
)

// Masking is the part of a write's answer that tells the writer what was not stored as it was sent.
type Masking struct {
	Masked []string `json:"masked,omitzero"` // on a write: the kinds of credential that were masked
}

// MaskedKinds implements [MaskReport].
func (m *Masking) MaskedKinds() *[]string { return &m.Masked }

// MaskReport is an answer that embeds [Masking].
type MaskReport interface{ MaskedKinds() *[]string }
