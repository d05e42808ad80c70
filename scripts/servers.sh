#!/bin/bash
# Prints NAME=FOLDER for each server to test on, where FOLDER holds redis-server and redis-cli.
# Versions other than the system's come from conda-forge, once, if micromamba exists.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ttlguard/servers

system=$(command -v redis-server)
echo "system-$("$system" --version | sed -E 's/.* v=([0-9]+\.[0-9]+).*/\1/')=$(dirname "$system")"

skipped=()
for name in redis-6.2 redis-7.4 redis-8.8 valkey-9.1; do
    if [[ ! -x $cache/$name/bin/redis-server ]]; then
        if ! command -v micromamba >/dev/null; then
            skipped+=("$name")
            continue
        fi
        echo "Installing $name from conda-forge in $cache" >&2
        micromamba create --yes --quiet --prefix "$cache/$name" --override-channels --channel conda-forge \
            "${name%-*}-server=${name#*-}" >&2
    fi
    echo "$name=$cache/$name/bin"
done

if ((${#skipped[@]})); then
    echo "Skipping these servers, as micromamba is not installed: ${skipped[*]}" >&2
fi
