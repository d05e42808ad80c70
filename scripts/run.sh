#!/bin/bash
# run.sh TTLGUARD [UPSTREAM]: runs the sample configuration in front of UPSTREAM or a throwaway server.
set -euo pipefail

ttlguard=$1 upstream=${2:-}

# A second ttlguard would share the port, and take the first one's clients to the throwaway server.
if grep -q "^ *[0-9]*: [0-9A-F]*:$(printf %04X 6380) [0-9A-F:]* 0A " /proc/net/tcp; then
    echo "Something already listens on port 6380. Stop it first." >&2
    exit 1
fi

folder=$(mktemp -d)
children=()

clean_up() {
    # The proxy first, so that it doesn't see its server go.
    for child in "${children[@]}"; do
        kill "$child" 2>/dev/null || continue
        wait "$child" || true
    done
    rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 0' INT TERM

# The server can't pick a free port itself, so try some until it keeps one.
start_server() {
    local port server
    for port in $(shuf -i 20000-29999 -n 20); do
        redis-server --bind 127.0.0.1 --port "$port" --dir "$folder" --save '' >"$folder/$port.log" &
        server=$!
        children=("$server")
        while kill -0 "$server" 2>/dev/null; do
            if grep -qs 'Ready to accept connections' "$folder/$port.log"; then
                upstream=127.0.0.1:$port
                echo "Started a throwaway redis-server on $upstream. Its data goes when you stop."
                return
            fi
            sleep 0.05
        done
    done
    echo "Could not start redis-server:" >&2
    cat "$folder/$port.log" >&2
    exit 1
}

[[ -n $upstream ]] || start_server
cat <<'TEXT'

Try, in another terminal:
    redis-cli -p 6380 set cache:a 1
    redis-cli -p 6380 ttl cache:a
    curl http://127.0.0.1:9380/metrics
The rules are in config/ttlguard.yaml. Ctrl-C stops.

TEXT
"$ttlguard" run -c config/ttlguard.yaml --upstream "$upstream" &
children=($! "${children[@]}")
wait $!
