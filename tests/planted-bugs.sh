#!/bin/bash
# Plants one bug at a time in a copy of the tree, and checks that the differential test catches it.
set -euo pipefail

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r Makefile proxy scripts "$copy"
mkdir "$copy/tests"
cp -r tests/{harness,faults,scenarios} "$copy/tests"
cd "$copy"

differential() {
    make -s system CFLAGS=-O0 TESTS=differential_streams_agree_apart_from_expiry@system >log 2>&1 </dev/null
}

differential || { cat log; exit 1; }
while IFS='|' read -r bug file edit; do
    cp "proxy/$file" original
    sed -i "$edit" "proxy/$file"
    if cmp -s original "proxy/$file" || differential || ! grep -q '^FAIL' log; then
        echo "NOT caught, or not planted: $bug"
        exit 1
    fi
    echo "caught: $bug"
    cp original "proxy/$file"
done <<'TABLE'
a write gets no default|command/table.c|/"append"/s/EFFECT_CREATES/EFFECT_CHANGES/
the wrong key gets it|command/table.c|/"smove"/s/AT(2)/AT(1)/
a default overrides the application|policy/expire.c|s/{"NX",/{"LT",/
a default travels with RENAME|relay/followups.c|s/return owner != OWNER_APPLICATION/return false/
an exemption is ignored|policy/policy.c|s/= &policy->exemptions\[i\]/= allocate(1, sizeof(struct selector))/
a cap is skipped|policy/planner.c|s/expiry->ms <= cap_ms/expiry->ms <= 2 * cap_ms/
a SELECT is not followed|relay/conversation.c|s/transaction->db = (int)db/transaction->db = 0/
TABLE
