# Django cache: entries with timeout=None, counters made by incr, and superseded versions stay for ever.
#
# Adjust: keys are <KEY_PREFIX>:<version>:<name>; put your prefix in front if you set one. Exempt whatever state you keep
# with timeout=None on purpose. Locks are exempt by their usual names, since an expiry would let a second holder in.
exempt:
  - ':[0-9]*:*lock*'
rules:
  - name: django-cache
    match: ':[0-9]*:*'
    ttl: 30d
    jitter: 10%
