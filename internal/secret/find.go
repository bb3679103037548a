package secret

import (
	"slices"
	"strings"
)

// Certainty is how sure a search must be. The less a false alarm costs, the lower it is.
type Certainty int

// The certainties.
const (
	Possible     Certainty = iota // configuration, and anything shown
	Likely                        // the user's own instructions
	Unmistakable                  // skills, which are full of examples
)

// Span is where a credential lies.
type Span struct {
	Start, End int
	// Name is what the text calls it, if anything.
	Name string
}

// search is one look through a text. Each of its steps reads a bounded stretch around a position, or else
// returns where it stopped reading, so that the whole takes time in proportion to the text.
type search struct {
	text string
	sure Certainty
	// isCommand says that the text is a command line, so that a plain word after a flag is no prose.
	isCommand bool
	// isDecoded says that the text came out of another, and is not decoded further.
	isDecoded bool
	// commandBytes is how much has been read as commands.
	commandBytes int
	spans        []Span
}

// Find returns the credentials in text, in order and apart. It takes time in proportion to the text.
func Find(text string, sure Certainty) []Span {
	s := search{text: text, sure: sure}
	return s.run()
}

// findInCommand is Find for a rule's or a hook's command line.
func findInCommand(line string) []Span {
	s := search{text: line, sure: Likely, isCommand: true}
	return s.run()
}

// findInBinary trusts only a provider's prefix and a private key. Noise spells a name such as "pw=" by chance.
func findInBinary(data string) []Span {
	s := search{text: data, sure: Unmistakable}
	s.longWords(s.providerTokens)
	s.each("-----BEGIN ", s.privateKey)
	// A program's strings are stored end to end, so a prefix may be followed by the words of the next one.
	return slices.DeleteFunc(merge(s.spans), func(span Span) bool { return !isGenerated(data[span.Start:span.End]) })
}

func (s *search) run() []Span {
	s.longWords(s.longWord)
	s.cues()
	s.each("://", s.address)
	s.each("@", s.dataSource)
	s.each("-----BEGIN ", s.privateKey)
	return merge(s.spans)
}

// each calls look at every mark. look returns where the search may go on, or 0.
func (s *search) each(mark string, look func(at int) int) {
	for from := 0; ; {
		i := strings.Index(s.text[from:], mark)
		if i < 0 {
			return
		}
		from = max(look(from+i), from+i+len(mark))
	}
}

func (s *search) add(start, end int, name string) { s.spans = append(s.spans, Span{start, end, name}) }

// merge sorts spans, and joins those that touch.
func merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var apart []Span
	for _, span := range spans {
		if len(apart) == 0 || span.Start > apart[len(apart)-1].End {
			apart = append(apart, span)
			continue
		}
		last := &apart[len(apart)-1]
		last.End = max(last.End, span.End)
		if last.Name == "" {
			last.Name = span.Name
		}
	}
	return apart
}
