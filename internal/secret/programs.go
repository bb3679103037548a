package secret

import (
	"path"
	"slices"
	"strings"
)

// program says where a command takes a password. A flag whose name tells, such as --password, needs no entry.
type program struct {
	names wordList
	// needs has words of which one must be among the arguments, if it is not empty.
	needs wordList
	// flags take a password as the next word or, if short, joined to them. joined take it only so.
	flags, joined wordList
	// pairs take a user and a password, with one of ":%," between them.
	pairs wordList
	// operand is the password's place among the words that follow needs and are no flags, from 1. -1 is the last.
	operand int
	// loose is set where the same place may hold something else, so that the value must look the part.
	loose bool
}

const userFlags wordList = "-u -U --user --username"

var programs = [...]program{
	{names: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlsh mysqlpump mariadb mariadb-dump mariadb-admin", joined: "-p"},
	{names: "7za 7zz 7zr rar unrar 7z", joined: "-p -hp"},
	{names: "sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell beeline " +
		"rabbitmqadmin mycli psexec evil-winrm rdesktop ncftpget ncftpput hdbsql couchbase-cli", flags: "-p"},
	{names: "redis-cli valkey-cli keydb-cli redis-benchmark", flags: "-a AUTH"},
	{names: "sqlcmd bcp osql isql tsql mssql-cli zip unzip ipmitool mosquitto_pub mosquitto_sub", flags: "-P"},
	{names: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare", flags: "-w"},
	{names: "ldappasswd slappasswd", flags: "-w -s"},
	{names: "snmpwalk snmpget snmpset snmpbulkwalk", flags: "-c -A -X", loose: true},
	{names: "ssh-keygen", flags: "-N -P"},
	{names: "openssl", flags: "-k -K", loose: true},
	{names: "security", needs: "add-generic-password add-internet-password", flags: "-w"},
	{names: "security", needs: "unlock-keychain create-keychain import", flags: "-p -P"},
	{names: "influx", flags: "-t -p", loose: true},
	{names: "xfreerdp signtool cmdkey", flags: "/p", joined: "/p: /pass:"},
	{names: "nuget", flags: "-k", loose: true},
	{names: "curl", pairs: "-u -U --user --proxy-user -su -sSu"},
	{names: "http https xh", pairs: "-a --auth"},
	{names: "smbclient rpcclient smbget lftp etcdctl", pairs: "-u -U --user"},
	// These are subcommands, of docker, podman, helm, az, oc, vault, gh and others.
	{names: "login", needs: userFlags, flags: "-p"},
	{names: "login", flags: "-p -t -k", loose: true},
	{names: "vault", needs: "login unseal", operand: 1, loose: true},
	{names: "secret", needs: "set", flags: "-b --body --value", loose: true},
	{names: "htpasswd mosquitto_passwd", needs: "-b -bc -cb -nb -bn -Bb -bB -nbB -Bbn -Bbc -bcB -cbB -nBb", operand: -1},
	{names: "rabbitmqctl", needs: "add_user change_password authenticate_user", operand: 2},
	{names: "net", needs: "use user", operand: -1, loose: true},
	{names: "wpa_passphrase", operand: 2},
	{names: "ConvertTo-SecureString", flags: "-String", operand: 1},
	{names: "alias", needs: "set", operand: 4, loose: true},
	// Whatever takes a user by a flag may take a password beside it.
	{names: userFlags, flags: "-p -P", pairs: userFlags, loose: true},
}

// feeders print a password for the next command, which one of readers shows to want it.
const (
	feeders wordList = "echo printf"
	readers wordList = "password-stdin token-stdin --with-token --passphrase-fd chpasswd kinit"
)

// programCues returns the words at which a command is worth reading.
func programCues() []string {
	cues := strings.Fields(string(feeders))
	for _, p := range programs {
		for name := range strings.FieldsSeq(string(p.names)) {
			if len(name) < 3 {
				name += " "
			}
			if !slices.Contains(cues, name) {
				cues = append(cues, name)
			}
		}
	}
	return cues
}

// password is a part of one word of a command, in a place where passwords go.
type password struct {
	word, start, end int
	loose            bool
}

// isCredible judges the part of word that p covers. isCommand says that the words are surely no prose.
func (p password) isCredible(word string, sure Certainty, isCommand bool) bool {
	value := word[p.start:p.end]
	switch {
	case p.loose:
		return (isStrongPassword(value) || isPasswordLike(value) && consistsOf(value, "")) && isCredible(passwordRole, value, max(sure, Likely))
	case isCommand || p.start > 0:
		return !strings.HasPrefix(value, "-") && isCredibleWhereFirm(passwordRole, value, sure)
	}
	return isCredible(passwordRole, value, max(sure, Likely))
}

// passwordsInList looks for a program at every word, since one may be started by another, as by docker or sudo.
func passwordsInList(words []string) (found []password) {
	const longestCommand = 64
	for i := range words {
		for _, p := range passwordsIn(words[i:min(i+longestCommand, len(words))]) {
			p.word += i
			found = append(found, p)
		}
	}
	return found
}

// passwordsIn returns the places for passwords in a command, whose first word is the program.
func passwordsIn(words []string) (found []password) {
	name := strings.TrimSuffix(path.Base(strings.ReplaceAll(words[0], `\`, "/")), ".exe")
	for i := range programs {
		if programs[i].names.has(name) {
			found = append(found, programs[i].passwords(words)...)
		}
	}
	return found
}

func (p *program) passwords(words []string) (found []password) {
	needed := slices.IndexFunc(words, p.needs.has)
	if p.needs != "" && needed < 0 {
		return nil
	}
	add := func(word, start, end int) { found = append(found, password{word, start, end, p.loose}) }
	for i := range words {
		start, isPassword := flagValue(words, i, p.flags, p.joined)
		if isPassword {
			add(i, start, len(words[i]))
		}
		start, isPair := flagValue(words, i, p.pairs, "")
		separator := until(words[i], start, ":%,")
		switch {
		case !isPair || separator == len(words[i]) || !isUser(words[i][start:separator]):
		case isRandom(words[i][start:separator]) && !isEmail(words[i][start:separator]):
			add(i, start, len(strings.TrimSuffix(words[i], ":"))) // a token in the user's place
		default:
			add(i, separator+1, len(words[i]))
		}
	}
	var operands []int
	for i := max(needed, 0) + 1; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			operands = append(operands, i)
		}
	}
	place := p.operand
	if place < 0 && len(operands) > 1 {
		place = len(operands)
	}
	if place > 0 && place <= len(operands) {
		i := operands[place-1]
		add(i, 0, len(words[i]))
	}
	return found
}

// flagValue reports whether a word holds the value of one of the flags, and where in the word that starts.
func flagValue(words []string, i int, flags, joined wordList) (start int, found bool) {
	word := words[i]
	if i > 0 && flags.has(words[i-1]) {
		return 0, true
	}
	name, _, hasValue := strings.Cut(word, "=")
	if hasValue && flags.has(name) {
		return len(name) + 1, true
	}
	if len(word) > 2 && word[0] == '-' && flags.has(word[:2]) && !isLongOption(word) {
		return 2, true
	}
	for flag := range strings.FieldsSeq(string(joined)) {
		if len(word) > len(flag) && strings.HasPrefix(word, flag) {
			return len(flag), true
		}
	}
	return 0, false
}

// isUser tells the user of a pair from what else may follow -u, such as the "+%Y" of date.
func isUser(text string) bool { return consistsOf(text, `-_.@/\${}+`) && !strings.HasPrefix(text, "+") }

// isLongOption reports whether a word is like -password, and not -p with a value.
func isLongOption(word string) bool { return classesOf(word[1:])&^joinerClass == lowerClass }
