package protocol

// Resource is what rules, ingress sources and recurrences have in common.
type Resource struct {
	ID        ID    `json:"id"`
	Active    bool  `json:"active"`
	CreatedBy Actor `json:"created_by"`
	Protected bool  `json:"protected"` // a person made or changed it, so no key can
	CreatedAt Time  `json:"created_at"`
	UpdatedAt Time  `json:"updated_at"`
}

// LogPage selects part of the log of a rule, an ingress source or a recurrence.
type LogPage struct {
	ID ID `json:"id"`
	Paging
}
