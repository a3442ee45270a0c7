// Package keyring hashes and seals sensitive values with keys that are never in the database.
package keyring

import (
	"context"
	"crypto/aes"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/storage/value"
	sealing "k8s.io/apiserver/pkg/storage/value/encrypt/aes"

	"plumbline.dev/plumbline/internal/datadir"
)

const (
	keySize = 32
	idSize  = 8 // hex digits
)

// Ring is a list of keys. The first hashes and seals; all of them open.
type Ring struct{ keys []key }

type key struct {
	id     string
	secret []byte
	mac    []byte
	sealer value.Transformer
}

// Load reads a file of hex keys, one a line, and creates it if it is missing.
func Load(path string) (*Ring, error) {
	text, err := datadir.ReadOrCreate(path, func() ([]byte, error) { return Generate(), nil })
	if err != nil {
		return nil, fmt.Errorf("key ring: %w", err)
	}
	ring, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("key ring %s: %w", path, err)
	}
	return ring, nil
}

// Generate returns the text of a ring with one new key.
func Generate() []byte {
	secret := make([]byte, keySize)
	rand.Read(secret)
	return fmt.Appendf(nil, "%x\n", secret)
}

// Parse reads the text of a ring.
func Parse(text []byte) (*Ring, error) {
	ring := &Ring{}
	for i, line := range strings.Fields(strings.TrimPrefix(string(text), "\ufeff")) {
		secret, err := hex.DecodeString(line)
		if err != nil || len(secret) != keySize {
			return nil, fmt.Errorf("key %d is not %d hex digits", i+1, 2*keySize)
		}
		block, err := aes.NewCipher(derive(secret, "seal"))
		if err != nil {
			return nil, err
		}
		sealer, err := sealing.NewGCMTransformer(block)
		if err != nil {
			return nil, err
		}
		ring.keys = append(ring.keys, key{hex.EncodeToString(derive(secret, "id"))[:idSize], secret, derive(secret, "hash"), sealer})
	}
	if len(ring.keys) == 0 {
		return nil, errors.New("it holds no key")
	}
	return ring, nil
}

func derive(secret []byte, purpose string) []byte {
	derived, _ := hkdf.Expand(sha256.New, secret, "plumbline "+purpose, keySize) // fails only for huge lengths
	return derived
}

// ID names the key that hashes and seals.
func (r *Ring) ID() string { return r.keys[0].id }

// Token returns a secret for one purpose, the same on every replica that shares the ring.
func (r *Ring) Token(purpose string) string {
	return hex.EncodeToString(derive(r.keys[0].secret, "token "+purpose))
}

// Hash returns a keyed hash of a value. The scope keeps equal values in
// different places from having equal hashes.
func (r *Ring) Hash(scope string, plain []byte) string {
	mac := hmac.New(sha256.New, r.keys[0].mac)
	mac.Write(fmt.Appendf(nil, "%q", scope))
	mac.Write(plain)
	return fmt.Sprintf("%s:%x", r.ID(), mac.Sum(nil)[:16])
}

// Seal encrypts a value so that it opens only with the same label.
func (r *Ring) Seal(label string, plain []byte) ([]byte, error) {
	sealed, err := r.keys[0].sealer.TransformToStorage(context.Background(), plain, value.DefaultContext(label))
	return append([]byte(r.ID()), sealed...), err
}

// Open decrypts what Seal returned.
func (r *Ring) Open(label string, sealed []byte) ([]byte, error) {
	id := string(sealed[:min(idSize, len(sealed))])
	i := slices.IndexFunc(r.keys, func(k key) bool { return k.id == id })
	if i < 0 {
		return nil, fmt.Errorf("the value was sealed with key %q, which is not in the key ring", id)
	}
	plain, _, err := r.keys[i].sealer.TransformFromStorage(context.Background(), sealed[idSize:], value.DefaultContext(label))
	return plain, err
}
