#!/bin/bash
# fuzz.sh BUILD SECONDS TARGET...: runs the fuzzers, one for each core. Corpora, logs and finds stay in BUILD/work.
set -euo pipefail

root=$PWD build=$(realpath "$1") seconds=$2
shift 2
mkdir -p "$build"/work/{request,reply,plan,glob,config,journal}
cd "$build/work"

cp "$root"/policies/*.yaml "$root/config/ttlguard.yaml" config
awk '/^```/ { file = /yaml/ ? "config/example-" NR : ""; next } file { print >file }' "$root"/docs/*.md
printf 'ttlguard-journal 1\n0 5 0 key\n1 5 9 "a\\x00" field\n' >journal/seed
printf '1set "a\\x41" b\r\n*1\r\n\x244\r\nPING\r\n' >request/seed
printf '1*2\r\n:1\r\n|1\r\n+a\r\n_\r\n\x241\r\nx\r\n' >reply/seed
printf '\1\0\0f' >plan/restore-without-field-rules
printf 'abc\n*[a-c]\\c\na*' >glob/seed
grep -oh '{"[a-z]*",' "$root/proxy/command/table.c" | sed 's/{"\(.*\)",/" \1 "/' | sort -u >words

redis-server --port 0 --unixsocket server.sock --save '' >server.log &
server=$!
trap 'kill $server' EXIT
until [[ -S server.sock ]]; do sleep 0.05; done

run() {
    local options=(-max_total_time="$2" -timeout=10 -artifact_prefix="$1-" -max_len=2000)
    [[ $1 != glob ]] || options+=(-max_len=40)
    [[ $1 != plan ]] || options+=(-max_len=120 -dict=words -use_value_profile=1)
    "../$1" "${options[@]}" "$1" >"$1.log" 2>&1 || { tail -n 40 "$1.log"; return 1; }
    echo "$1: $(tail -n 1 "$1.log")"
}
export -f run
printf '%s\n' "$@" | xargs -P "$(nproc)" -I{} bash -c "run {} $seconds"
