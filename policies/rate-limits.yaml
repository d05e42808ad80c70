# Rate limiters: a counter whose EXPIRE was lost after its INCR blocks its user for ever. The grace lets code that checks
# TTL set its own window first.
#
# Adjust: the ttl must exceed your longest window. Exempt permanent bans and lifetime quotas. rate-limiter-flexible keeps
# those under the same prefix as its counters, and never leaks, so its keys are exempt.
exempt:
  - 'rlflx*'
rules:
  - name: rate-limits
    match: ['ratelimit:*', 'rate_limit:*', 'rate-limit:*', 'throttle:*', 'rack::attack:*']
    ttl: 1d
    grace: 2s
