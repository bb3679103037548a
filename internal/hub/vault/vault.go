// Package vault seals secrets with AES-256-GCM.
//
// A random data key seals every value, bound to its playbook and name. The database holds that key only wrapped
// in the master key, which is kept elsewhere. Changing the master key therefore rewrites one row.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
)

// Key is a master key or a data key.
type Key [32]byte

// NewKey returns a random key.
func NewKey() (key Key) {
	_, _ = rand.Read(key[:]) // it never fails
	return key
}

// ParseKey reads a key in hex or base64.
func ParseKey(text string) (Key, error) {
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString} {
		if data, err := decode(strings.TrimSpace(text)); err == nil && len(data) == len(Key{}) {
			return Key(data), nil
		}
	}
	return Key{}, errors.New("a master key is 32 bytes in hex or base64; 'openssl rand -hex 32' makes one")
}

// Hex spells a key for its file.
func (k Key) Hex() string { return hex.EncodeToString(k[:]) }

func (k Key) cipher() cipher.AEAD {
	// Neither fails for a key of this size.
	block, _ := aes.NewCipher(k[:])
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

const wrapping = "kitbag data key v1"

// Wrap seals a data key with a master key.
func (k Key) Wrap(data Key) string {
	return base64.StdEncoding.EncodeToString(k.cipher().Seal(nil, nil, data[:], []byte(wrapping)))
}

// ErrWrongKey means that a master key is not the one that the database was set up with.
var ErrWrongKey = errors.New("the master key is not the one that this database's vault was sealed with")

// Unwrap undoes Wrap.
func (k Key) Unwrap(wrapped string) (Key, error) {
	sealed, _ := base64.StdEncoding.DecodeString(wrapped)
	data, err := k.cipher().Open(nil, nil, sealed, []byte(wrapping))
	if err != nil {
		return Key{}, ErrWrongKey
	}
	return Key(data), nil
}

// Vault seals and opens values with a data key.
type Vault struct{ sealer cipher.AEAD }

// New returns the vault of a data key.
func New(data Key) *Vault { return &Vault{data.cipher()} }

func binding(playbook, name string) []byte {
	return []byte("kitbag secret v1\x00" + playbook + "\x00" + name)
}

// Seal encrypts a value so that it opens only under the same playbook and name.
func (v *Vault) Seal(playbook, name, value string) []byte {
	return v.sealer.Seal(nil, nil, []byte(value), binding(playbook, name))
}

// Open undoes Seal.
func (v *Vault) Open(playbook, name string, sealed []byte) (string, error) {
	value, err := v.sealer.Open(nil, nil, sealed, binding(playbook, name))
	return string(value), err
}
