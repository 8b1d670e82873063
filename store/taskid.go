package store

import (
	"crypto/aes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"delta/protocol"
)

// A task's id is its number, enciphered with a key that each database draws once. Ids then look random and differ
// between databases, yet finding a task needs no index of random values, which would dirty a page for every insert.
const taskIDKeySetting = "task_id_key"

func (r *Reader) loadTaskIDs(d *Directory) error {
	text, err := r.Setting(taskIDKeySetting)
	if err != nil {
		return err
	}
	key, err := hex.DecodeString(text)
	if err == nil {
		d.taskIDs, err = aes.NewCipher(key)
	}
	if err != nil {
		return fmt.Errorf("the database is damaged: its key for task ids is unusable: %w", err)
	}
	return nil
}

// TaskID returns the id of the task with that number, or none for zero.
func (d *Directory) TaskID(number int64) protocol.ID {
	if number == 0 {
		return ""
	}
	var block [aes.BlockSize]byte
	var text [2 * aes.BlockSize]byte
	binary.BigEndian.PutUint64(block[8:], uint64(number))
	d.taskIDs.Encrypt(block[:], block[:])
	hex.Encode(text[:], block[:])
	return protocol.ID(text[:])
}

// TaskNumber reads a task's id or number. It returns zero for a text that is neither.
func (d *Directory) TaskNumber(ref protocol.ID) int64 {
	var block [aes.BlockSize]byte
	if len(ref) != 2*len(block) {
		number, err := strconv.ParseInt(strings.TrimPrefix(string(ref), "#"), 10, 64)
		if err != nil {
			return 0
		}
		return max(number, 0)
	}
	if _, err := hex.Decode(block[:], []byte(ref)); err != nil {
		return 0
	}
	d.taskIDs.Decrypt(block[:], block[:])
	if binary.BigEndian.Uint64(block[:8]) != 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(block[8:]))
}
