package edit

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// text reads a quoted string. Unless build is set, it only checks it.
func (p *jsonParser) text(build bool) string {
	src, quote := p.src, p.src[p.pos]
	var unescaped []byte
	for p.pos++; ; {
		start, end := p.pos, p.pos
		for end < len(src) {
			if c := src[end]; c == quote || c == '\\' || c < ' ' && (!p.json5 || c == '\n' || c == '\r') {
				break
			}
			end++
		}
		p.pos = end
		switch p.peek() {
		case quote:
			p.pos++
			if unescaped == nil {
				return src[start:end]
			}
			return string(append(unescaped, src[start:end]...))
		case '\\':
			r := p.escape()
			if build {
				unescaped = append(unescaped, src[start:end]...)
				if r != noRune {
					unescaped = utf8.AppendRune(unescaped, r)
				}
			}
		case 0, '\r', '\n':
			p.fail("a string is not closed on its line")
			return ""
		default:
			p.fail("a tab or control character in a string must be escaped")
			return ""
		}
	}
}

// noRune is what a line continuation stands for.
const noRune = -1

// escape reads a backslash and what follows it.
func (p *jsonParser) escape() rune {
	r, size := utf8.DecodeRuneInString(p.src[p.pos+1:])
	p.pos += 1 + size
	if i := strings.IndexRune(`"\/bfnrt`, r); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i])
	}
	switch {
	case r == 'u':
		r = p.hex(4)
		if before := p.pos; utf16.IsSurrogate(r) && p.take(`\u`) {
			if r = utf16.DecodeRune(r, p.hex(4)); r == utf8.RuneError && p.err == nil {
				p.pos = before
			}
		}
	case !p.json5 || r >= '1' && r <= '9' || r == '0' && isDigit(p.peek()):
		p.fail(`an unknown escape in a string; write a backslash as \\`)
	case r == 'x':
		r = p.hex(2)
	case r == 'v':
		r = '\v'
	case r == '0':
		r = 0
	case r == '\n' || r == '\r' && p.take("\n"):
		p.line++
		r = noRune
	case r == '\r' || r == 0x2028 || r == 0x2029:
		r = noRune
	}
	return r
}

func (p *jsonParser) hex(digits int) rune {
	end := min(p.pos+digits, len(p.src))
	code, err := strconv.ParseUint(p.src[p.pos:end], 16, 16)
	if p.pos = end; err != nil {
		p.fail(`an escape lacks its hex digits; write a backslash as \\`)
	}
	return rune(code)
}

func (p *jsonParser) digits() int {
	start := p.pos
	for isDigit(p.peek()) {
		p.pos++
	}
	return p.pos - start
}

func (p *jsonParser) number(build bool) any {
	start := p.pos
	if !p.take("-") && p.json5 {
		p.take("+")
	}
	if p.json5 {
		if value := p.number5(p.src[start:p.pos]); value != nil {
			return value
		}
	}
	zero := p.peek() == '0'
	whole := p.digits()
	valid, integer := whole > 0, true
	if p.take(".") {
		fraction := p.digits()
		valid, integer = whole > 0 && fraction > 0 || p.json5 && whole+fraction > 0, false
	}
	if p.take("e") || p.take("E") {
		if !p.take("-") {
			p.take("+")
		}
		valid, integer = p.digits() > 0 && valid, false
	}
	switch {
	case !valid || zero && whole > 1:
		p.expected("a value")
		return nil
	case !build:
		return nil
	case integer:
		return parseInteger(p.src[start:p.pos], 10)
	}
	return parseFloat(p.src[start:p.pos])
}

// number5 reads the numbers that only JSON5 has, or returns nil.
func (p *jsonParser) number5(sign string) any {
	switch {
	case p.take("NaN"):
		return math.NaN()
	case p.take("Infinity"):
		return parseFloat(sign + "Inf")
	case p.take("0x") || p.take("0X"):
		start := p.pos
		p.pos = len(p.src) - len(strings.TrimLeft(p.src[start:], "0123456789abcdefABCDEF"))
		if p.pos > start {
			return parseInteger(sign+p.src[start:p.pos], 16)
		}
		p.expected("hex digits")
	}
	return nil
}

// space5 passes one of the space characters that only JSON5 has.
func (p *jsonParser) space5() bool {
	r, size := utf8.DecodeRuneInString(p.src[p.pos:])
	if r != 0xfeff && (r == 0x85 || !unicode.IsSpace(r)) {
		return false
	}
	p.pos += size
	return true
}

// identifier reads a JSON5 key that has no quotes.
func (p *jsonParser) identifier() string {
	var name []byte
	for {
		before := p.pos
		r, size := utf8.DecodeRuneInString(p.src[p.pos:])
		if p.take(`\u`) {
			r = p.hex(4)
		} else {
			p.pos += size
		}
		starts := r == '$' || r == '_' || unicode.In(r, unicode.L, unicode.Nl)
		continues := r == 0x200c || r == 0x200d || unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc)
		if !starts && (!continues || name == nil) {
			p.pos = before
			break
		}
		name = utf8.AppendRune(name, r)
	}
	if name == nil {
		p.expected("a key")
	}
	return string(name)
}
