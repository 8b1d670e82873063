package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime/debug"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

const (
	argonKiB, argonPasses, argonLanes = 19 * 1024, 2, 1
	saltBytes, hashBytes              = 16, 32
)

// Each hash takes 19 MiB, so a flood of sign-ins must not run side by side.
var hashing = make(chan struct{}, 1)

func oneAtATime(ctx context.Context, hash func() error) error { return holding(ctx, hashing, hash) }

// holding runs act with a place in slots. Those that wait get one in the order in which they came.
func holding(ctx context.Context, slots chan struct{}, act func() error) error {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return act()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// encodeHash returns the hash in the PHC string format. A passphrase typed on another keyboard may be composed differently.
func encodeHash(passphrase string, salt []byte) string {
	defer debug.FreeOSMemory()
	hash := argon2.IDKey([]byte(norm.NFKC.String(passphrase)), salt, argonPasses, argonKiB, argonLanes, hashBytes)
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s", argon2.Version, argonKiB, argonPasses, argonLanes,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(hash))
}

func hashPassphrase(ctx context.Context, passphrase string) (hash string, err error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // never fails
	err = oneAtATime(ctx, func() error {
		hash = encodeHash(passphrase, salt)
		return nil
	})
	return hash, err
}

func passphraseMatches(stored, passphrase string) bool {
	const saltField = 4
	var salt []byte
	if fields := strings.Split(stored, "$"); len(fields) > saltField {
		salt, _ = base64.RawStdEncoding.DecodeString(fields[saltField]) // a damaged salt matches nothing
	}
	return subtle.ConstantTimeCompare([]byte(encodeHash(passphrase, salt)), []byte(stored)) == 1
}
