#!/bin/sh
# Imports the example setup in a throwaway home, shows the result, and undoes it.
set -eu
program=$1
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
cp -R "$(dirname "$0")/home/." "$home"

kitbag() {
	printf '\n$ kitbag %s\n' "$*"
	env -i HOME="$home" "$program" "$@"
}

kitbag import claude-code --yes
printf '\n$ cat ~/.hermes/config.yaml\n'
cat "$home/.hermes/config.yaml"
kitbag undo --yes
