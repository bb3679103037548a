package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
)

// IgnoreList is the values that the user has said are no credentials. It keeps digests of them, under a random
// key of its own. A value is ignored wherever it stands, since lines move and items are copied.
// A nil list ignores nothing.
type IgnoreList struct {
	// Err says why the stored list could not be read. The list is then empty, so that no credential gets through.
	Err error

	stored storedList

	mu       sync.Mutex
	findings []Finding
}

type storedList struct {
	Version int      `json:"version"`
	Key     string   `json:"key"`
	Digests []string `json:"digests"`
}

const ignoreListVersion = 1

// Finding is a value that was taken for a credential in this run, whether it is ignored or not.
type Finding struct {
	Place string
	// Name is the rule that holds it, or else what the text calls it, if anything.
	Name  string
	value string
}

// ParseIgnoreList reads what Marshal wrote.
func ParseIgnoreList(data []byte) (*IgnoreList, error) {
	var stored storedList
	err := json.Unmarshal(data, &stored)
	switch {
	case err == nil && stored.Version > ignoreListVersion:
		return nil, errors.New("was written by a newer kitbag; upgrade this one")
	case err != nil || stored.Version != ignoreListVersion || stored.Key == "":
		return nil, errors.New("is damaged; delete it, and ignore the findings again")
	}
	return &IgnoreList{stored: stored}, nil
}

// Marshal returns the list as it is stored.
func (l *IgnoreList) Marshal() []byte {
	data, _ := json.MarshalIndent(l.stored, "", "  ") // it holds only strings and a number
	return append(data, '\n')
}

func (l *IgnoreList) warnings() []string {
	if l == nil || l.Err == nil {
		return nil
	}
	return []string{"No finding is ignored: " + l.Err.Error()}
}

func (l *IgnoreList) digest(value string) string {
	mac := hmac.New(sha256.New, []byte(l.stored.Key))
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil))
}

// Has reports whether a finding is ignored.
func (l *IgnoreList) Has(finding Finding) bool {
	return len(l.stored.Digests) > 0 && slices.Contains(l.stored.Digests, l.digest(finding.value))
}

// Add ignores a finding from now on.
func (l *IgnoreList) Add(finding Finding) {
	if l.stored.Key == "" {
		l.stored = storedList{Version: ignoreListVersion, Key: rand.Text()}
	}
	if !l.Has(finding) {
		l.stored.Digests = append(l.stored.Digests, l.digest(finding.value))
	}
}

// Remove takes a finding for a credential again.
func (l *IgnoreList) Remove(finding Finding) {
	digest := l.digest(finding.value)
	l.stored.Digests = slices.DeleteFunc(l.stored.Digests, func(other string) bool { return other == digest })
}

// FindingsAt returns the different values that this run has found at a place so far, in the order of their finding.
func (l *IgnoreList) FindingsAt(place string) (found []Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := map[string]bool{}
	for _, finding := range l.findings {
		if finding.Place == place && !seen[finding.value] {
			seen[finding.value] = true
			found = append(found, finding)
		}
	}
	return found
}

// Sift returns the spans of text that are not ignored. placeOf names a line of the text as the user is shown it.
func (l *IgnoreList) Sift(text string, spans []Span, placeOf func(line int) string) []Span {
	return l.sift(text, spans, "", placeOf)
}

// sift also takes a name for the findings, in place of their own.
func (l *IgnoreList) sift(text string, spans []Span, item string, placeOf func(line int) string) (kept []Span) {
	if l == nil || len(spans) == 0 {
		return spans
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	line, counted := 1, 0
	for _, span := range spans {
		line, counted = line+strings.Count(text[counted:span.Start], "\n"), span.Start
		// The copies let go of a file's content.
		finding := Finding{Place: placeOf(line), Name: strings.Clone(cmp.Or(item, span.Name)), value: strings.Clone(text[span.Start:span.End])}
		l.findings = append(l.findings, finding)
		if !l.Has(finding) {
			kept = append(kept, span)
		}
	}
	return kept
}
