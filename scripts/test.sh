#!/bin/bash
# test.sh BUILD SUITES [ARGUMENT...]: runs the suites ("unit", "system", "clients") and adds up their totals.
# The arguments go to the system tests.
set -euo pipefail

build=$1 suites=$2
shift 2
log=$build/test.log
status=0
: >"$log"

if [[ $suites == *unit* ]]; then
    "$build/unit" | tee -a "$log" || status=1
fi
if [[ $suites == *system* || $suites == clients ]]; then
    servers=$(scripts/servers.sh)
    newest=$(grep -v ^valkey <<<"$servers" | tail -n 1)
    folder=tests/scenarios
    if [[ $suites == clients ]]; then
        servers=$newest
        folder=tests/clients
        (($#)) || set -- "$folder"
        [[ -d $folder/node_modules ]] || npm install --prefix $folder --no-package-lock --no-audit --no-fund --ignore-scripts
    fi
    options=(--proxy "$build/ttlguard" --module "$build/test-module.so" --scenarios "$folder")
    while read -r server; do
        options+=(--server "$server")
    done <<<"$servers"
    options+=(--server "${newest/=/+shared=}")
    "$build/system-tests" "${options[@]}" "$@" | tee -a "$log" || status=1
fi

awk '/^(unit|system): [0-9]+ passed/ { passed += $2; failed += $4; skipped += $6 }
     END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' "$log"
exit $status
