#!/bin/bash
# examples.sh TTLGUARD: loads every YAML example in the docs, and the sidecar's. Run it in an empty folder.
set -euo pipefail

root=$(dirname "$0")/..
"$root/tests/harness/certificates.sh" 2>/dev/null
echo secret >redis.password
for page in "$root/README.md" "$root"/docs/*.md; do
    awk -v page="$(basename "$page")" '/^```/ { file = /yaml/ ? page "-" NR ".example" : ""; next } file { print >file }' "$page"
done
sed -n '/ttlguard.yaml: |/,/^---/s/^    //p' "$root/config/kubernetes-sidecar.yaml" >sidecar.example
for example in *.example "$root/config/ttlguard.yaml"; do
    "$1" check -c "$example"
done
