#!/bin/bash
# browser.sh ARGUMENT...: headless Chromium with a throwaway profile, which reaches only loopback.
set -euo pipefail

profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$profile"
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1')
((EUID)) || options+=(--no-sandbox)
chromium "${options[@]}" "$@"
