// Package access manages who may call: agents with their keys, and operators with their passphrases and sessions.
package access

import (
	"crypto/rand"
	"strings"

	"delta/daemon/api"
	"delta/protocol"
	"delta/protocol/client"
)

// Bind serves agents, operators, signing in and the record of refused attempts.
func Bind(s *api.Server, home client.Home) {
	api.Read(s, protocol.AgentsMe, me)
	api.Read(s, protocol.AgentsList, listAgents)
	api.Write(s, protocol.AgentsCreate, createAgent)
	api.Read(s, protocol.AgentsGet, getAgent)
	api.Write(s, protocol.AgentsUpdate, updateAgent)
	api.Write(s, protocol.AgentsRotateKey, rotateKey)
	api.Write(s, protocol.AgentsDelete, deleteAgent)

	verifier := newPassphraseVerifier(s.DB)
	api.Read(s, protocol.SetupStatus, setupStatus)
	api.Handle(s, protocol.Setup, firstOperator{home}.setup)
	api.Handle(s, protocol.Login, verifier.login)
	api.Handle(s, protocol.Logout, logout)
	api.Read(s, protocol.OperatorsList, listOperators)
	api.Handle(s, protocol.OperatorsCreate, createOperator)
	api.Write(s, protocol.OperatorsDelete, deleteOperator)
	api.Handle(s, protocol.OperatorsPassphrase, verifier.changePassphrase)

	bindRefusals(s)
}

// NewSecret returns a credential with 260 random bits, and the hash to store.
func NewSecret(prefix string) (secret, hash string) {
	secret = prefix + strings.ToLower(rand.Text()+rand.Text())
	return secret, api.HashSecret(secret)
}
