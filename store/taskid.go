package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"

	"delta/protocol"
)

// A task's id is its number and a salt, enciphered with a key that each database draws once. Ids then look random and
// differ between databases, yet finding a task needs no index of random values, which would dirty a page for every insert.
const (
	taskIDKeySetting   = "task_id_key"
	taskIDSaltsSetting = "task_id_salts"
	incarnationSetting = "incarnation"
)

type taskIDs struct {
	cipher cipher.Block
	salts  []taskIDSalt // by their first numbers; tasks before the first have the salt zero
}

// taskIDSalt is the salt of the tasks from a number on.
type taskIDSalt struct {
	First int64  `json:"first"`
	Salt  uint64 `json:"salt"`
}

func (r *Reader) loadTaskIDs(d *Directory) error {
	key, err := r.Setting(taskIDKeySetting)
	if err != nil {
		return err
	}
	salts, err := r.Setting(taskIDSaltsSetting)
	if err != nil {
		return err
	}
	d.taskIDs, err = parseTaskIDs(key, salts)
	if err != nil {
		return fmt.Errorf("the database is damaged: its key for task ids is unusable: %w", err)
	}
	return nil
}

func parseTaskIDs(hexKey, salts string) (taskIDs, error) {
	key, err := hex.DecodeString(hexKey)
	if err != nil {
		return taskIDs{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return taskIDs{}, err
	}
	ids := taskIDs{cipher: block}
	err = asJSON(&ids.salts).Scan(salts)
	return ids, err
}

func (ids taskIDs) saltOf(number int64) uint64 {
	later := sort.Search(len(ids.salts), func(i int) bool { return ids.salts[i].First > number })
	if later == 0 {
		return 0
	}
	return ids.salts[later-1].Salt
}

// RenewTaskIDs draws a new salt for the tasks that are still to come, if the data may have been replaced by an older copy
// since the last. Their numbers may then have been used before, but their ids have not. A daemon calls it as it starts.
func (db *DB) RenewTaskIDs(ctx context.Context) error {
	return db.Write(ctx, func(tx *Tx) error {
		incarnation, err := db.engine.Incarnation(tx.conn)
		if err != nil {
			return err
		}
		stored, err := tx.Setting(incarnationSetting)
		if err != nil || stored == incarnation {
			return err
		}
		if err := tx.SaveSetting(incarnationSetting, incarnation); err != nil {
			return err
		}
		return tx.addTaskIDSalt()
	})
}

func (tx *Tx) addTaskIDSalt() error {
	// Other daemons learn of a salt from an event, and a database with no history must stay so for an import.
	shared := !tx.dialect.SQLite
	if shared && tx.db.Head() == 0 {
		return nil
	}
	last, err := tx.lastTaskNumber()
	if err != nil {
		return err
	}
	salts := slices.DeleteFunc(slices.Clone(tx.taskIDs.salts), func(s taskIDSalt) bool { return s.First > last })
	salts = append(salts, taskIDSalt{First: last + 1, Salt: rand.Uint64()})
	if err := tx.SaveSetting(taskIDSaltsSetting, mustEncode(salts)); err != nil {
		return err
	}
	directory := tx.editDirectory()
	directory.taskIDs.salts = salts
	if shared {
		tx.Emit(Daemon, protocol.TaskIDsRenewed, 0, protocol.None{})
	} else {
		tx.OnCommit(func() { tx.db.directory.Store(directory) })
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
	binary.BigEndian.PutUint64(block[:8], d.taskIDs.saltOf(number))
	binary.BigEndian.PutUint64(block[8:], uint64(number))
	d.taskIDs.cipher.Encrypt(block[:], block[:])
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
	d.taskIDs.cipher.Decrypt(block[:], block[:])
	number := int64(binary.BigEndian.Uint64(block[8:]))
	if binary.BigEndian.Uint64(block[:8]) != d.taskIDs.saltOf(number) {
		return 0
	}
	return max(number, 0)
}
