package harness

import (
	"encoding/json"
)

// An ACP agent reports what its whole session has cost, so a turn's cost needs the figure at which the last one ended.
const sessionCostFile = "session-cost.json"

type sessionCost struct {
	Session string  `json:"session"`
	USD     float64 `json:"usd"`
}

func (s *setup) sessionCost() *float64 {
	content, _, err := readSmall(s.state, sessionCostFile)
	if err != nil {
		return nil
	}
	var saved sessionCost
	if err := json.Unmarshal(content, &saved); err != nil || saved.Session != s.Session {
		return nil
	}
	return &saved.USD
}

func (s *setup) saveSessionCost(session string, usd float64) {
	content, err := json.Marshal(sessionCost{Session: session, USD: usd})
	if err == nil {
		err = replaceFile(s.state, sessionCostFile, content)
	}
	if err != nil {
		steps{s.stderr}.problem("The session's cost was not saved, so the next turn's will include it: " + err.Error())
	}
}
