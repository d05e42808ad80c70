# A sample to start from. docs/configuration.md describes every key.
# Validate your changes with: ttlguard check -c config/ttlguard.yaml

listen: 127.0.0.1:6380            # point your clients here
upstream: redis://127.0.0.1:6379  # the server
admin: 127.0.0.1:9380             # /metrics, /healthz and /readyz

# These keys never get an expiry from ttlguard, whatever the rules say.
exempt:
  - 'cache:pinned:*'

# A write that leaves a key without expiry gets the ttl of the first rule that matches.
# An expiry that the application sets itself wins, and keys that match no rule are left alone.
rules:
  - name: cache
    match: 'cache:*'
    ttl: 1h

  - name: sessions
    match: ['session:*', 'sess:*']
    ttl: 24h
    max_ttl: 30d                  # the longest expiry that the application may ask for

  # One field expires and the rest of the hash stays. HSET is followed by HEXPIRE, which keeps HSET's reply exact.
  - name: accounts
    match: 'account:*'
    fields:
      - {match: otp, ttl: 5m}

  # Here HSET is sent as one atomic HSETEX instead, and replies with the number of fields written.
  - name: carts
    match: 'cart:*'
    fields:
      - {match: 'item:*', ttl: 7d}
    hset_as: hsetex
