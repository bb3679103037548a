package edit

import "strings"

const frontmatterFence = "---"

// SplitFrontmatter separates a Markdown file's fields from its body, which starts on line bodyLine.
// It reads as leniently as agents do: as YAML if that parses, else field by field.
// fields is nil if there is no frontmatter.
func SplitFrontmatter(text string) (fields Map, body string, bodyLine int) {
	text = strings.TrimPrefix(text, utf8BOM)
	start, end, ok := findFrontmatter(text)
	if !ok {
		return nil, text, 1
	}
	if fields = readFields(toLF(text[start:end])); fields == nil {
		return nil, text, 1
	}
	bodyStart := nextLine(text, end)
	return fields, text[bodyStart:], strings.Count(text[:bodyStart], "\n") + 1
}

// JoinFrontmatter undoes SplitFrontmatter. The fields are valid YAML 1.1 and 1.2, quoted only where they must be.
func JoinFrontmatter(fields Map, body string) string {
	if len(fields) == 0 {
		if own, _, _ := SplitFrontmatter(body); own == nil {
			return body
		}
	}
	block := yamlStyle{plain: true}.appendBlock(nil, fields, 0)
	return frontmatterFence + "\n" + string(block) + frontmatterFence + "\n" + body
}

// findFrontmatter returns the span of the lines between the fences.
func findFrontmatter(text string) (start, end int, ok bool) {
	isFence := func(pos int) bool {
		return strings.HasPrefix(text[pos:], frontmatterFence) && isBlank(text[pos+len(frontmatterFence):nextLine(text, pos)])
	}
	if !isFence(0) {
		return 0, 0, false
	}
	start = nextLine(text, 0)
	for end = start; end < len(text); end = nextLine(text, end) {
		if isFence(end) {
			return start, end, true
		}
	}
	return 0, 0, false
}

// field is a top-level key with the lines that belong to it.
type field struct {
	key              string
	head, start, end int // of the key, of what follows its colon, and of its last line
	line             int
}

// splitFields finds the top-level keys without parsing their values.
// stray reports text before the first key.
func splitFields(block string) (fields []field, stray bool) {
	pos, number := 0, 1 // the opening fence is line 1
	for line := range strings.Lines(block) {
		number++
		key, rest, found := strings.Cut(line, ":")
		name := strings.Trim(strings.TrimRight(key, " "), `"'`)
		switch end := pos + len(line); {
		case found && isWord(name, "_-.") && name[0] != '-' && !strings.HasPrefix(rest, "//"):
			fields = append(fields, field{key: name, head: pos, start: end - len(rest), end: end, line: number})
		case isBlank(line) || line[0] == '#':
		case len(fields) > 0:
			fields[len(fields)-1].end = end
		default:
			stray = true
		}
		pos += len(line)
	}
	return fields, stray
}

// readFields returns nil if block is prose between two horizontal rules.
func readFields(block string) Map {
	fields, stray := splitFields(block)
	// Most frontmatter is a few plain lines, which need no YAML parser.
	simple := !stray
	for _, f := range fields {
		simple = simple && f.isSimple(block)
	}
	if !simple {
		if d, err := Parse(YAML, []byte("\n"+block)); err == nil {
			return hintAsText(d)
		}
	}
	if stray && len(fields) == 0 {
		return nil
	}
	var b mapBuilder
	for _, f := range fields {
		b.set(f.key, f.value(block), node{line: f.line})
	}
	pairs, _ := b.done()
	return pairs
}

func (f field) isSimple(block string) bool {
	return block[f.start] == ' ' && isPlainText(trimLineBreak(block[f.start+1:f.end]))
}

// hintAsText returns d's fields, with an argument hint such as [ticket-id] as the text that its author meant.
func hintAsText(d *Document) Map {
	fields, _ := d.root.(Map)
	if i := fields.find("argument-hint"); i >= 0 {
		if n := d.tree.kids[i]; n.children != nil && (n.form == inline || n.form == irregular) {
			fields[i].Value = d.src[n.start:n.end]
		}
	}
	return fields
}

func (f field) value(block string) any {
	text := strings.TrimSpace(block[f.start:f.end])
	if f.isSimple(block) {
		return text
	}
	if d, err := Parse(YAML, []byte(f.key+": "+block[f.start:f.end])); err == nil {
		if fields := hintAsText(d); len(fields) == 1 {
			return fields[0].Value
		}
	}
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	switch first := lines[0]; {
	case strings.HasPrefix(first, "- ") && isBlank(block[f.start:nextLine(block, f.start)]):
		return looseList(strings.Split("\n"+strings.Join(lines, "\n"), "\n- "))
	case first != "" && strings.Contains("|>", first[:1]) && strings.Trim(first[1:], "+-123456789") == "":
		return strings.Join(lines[1:], "\n")
	}
	text = strings.Join(lines, " ")
	if items, ok := splitBracketed(text); ok && f.key != "argument-hint" {
		return looseList(items)
	}
	return unquote(text)
}

func looseList(items []string) []any {
	list := []any{}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, unquote(item))
		}
	}
	return list
}

// splitBracketed splits [*.ts, *.{a,b}] at its outer commas. ok is false for other text, such as [a] [b].
func splitBracketed(text string) (items []string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return nil, false
	}
	depth, from := 0, 1
	for i, c := range text {
		switch {
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ',' && depth == 1:
			items, from = append(items, text[from:i]), i+1
		case c == ']' || c == '}' || c == ')':
			if depth--; depth == 0 {
				return append(items, text[from:i]), i == len(text)-1
			}
		}
	}
	return nil, false
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

// SetFrontmatter changes or adds one field of a Markdown file, even if its other fields are not valid YAML.
func SetFrontmatter(data []byte, key string, value any) ([]byte, error) {
	src, stored, err := decodeLines(data)
	if err != nil {
		return nil, err
	}
	line := string(yamlStyle{plain: true}.appendMember(nil, key, value, false, 0))
	if own, _, _ := SplitFrontmatter(src); own == nil {
		return stored.encode(stored.native(frontmatterFence+"\n"+line+frontmatterFence+"\n") + src), nil
	}
	start, end, _ := findFrontmatter(src)
	var s splices
	fields, _ := splitFields(src[start:end])
	for _, f := range fields {
		if f.key == key {
			s.replace(start+f.head, start+f.end, stored.native(line))
			line = ""
		}
	}
	s.insert(end, stored.native(line))
	return stored.encode(s.apply(src, 0, len(src))), nil
}
