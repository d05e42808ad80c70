# A one-time code kept in a user's hash: the code expires, even after it is overwritten, and the rest of the hash stays.
#
# Adjust: both the key pattern and the field names are examples; use your own.
rules:
  - name: one-time-codes
    match: 'user:*'
    fields:
      - {match: [otp, reset_code, verification_code], ttl: 10m, max_ttl: 1h}
