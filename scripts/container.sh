#!/bin/bash
# The image's entry point. Without arguments it runs the proxy, as docs/deployment.md describes; `health` is its health
# check; anything else goes to ttlguard.
set -euo pipefail

config=/etc/ttlguard/ttlguard.yaml

if [[ ${1-} == health ]]; then
    admin=${TTLGUARD_ADMIN:-9380}
    exec 3<>"/dev/tcp/127.0.0.1/${admin##*:}"
    printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3
    read -r _ status _ <&3
    [[ $status == 200 ]]
    exit
fi
(($# == 0)) || exec ttlguard "$@"

# ttlguard expands ${NAME} itself, which keeps a password out of the process list.
options=()
for name in listen upstream admin; do
    variable=TTLGUARD_${name^^}
    [[ -z ${!variable-} ]] || options+=("--$name" "\${$variable}")
done
read -r -d '' -a rules <<<"${TTLGUARD_TTL-}" || true
for rule in "${rules[@]}"; do
    options+=(--ttl "$rule")
done

[[ ! -e $config ]] || exec ttlguard run -c $config "${options[@]}"
[[ -z ${TTLGUARD_YAML-} ]] || exec ttlguard run -c /dev/stdin "${options[@]}" <<<"$TTLGUARD_YAML"
exec ttlguard run -c /dev/stdin "${options[@]}" <<<'{listen: "0.0.0.0:6380", admin: "0.0.0.0:9380"}'
