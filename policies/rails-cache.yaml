# Rails cache: entries written without expires_in stay for ever, and fragment keys change with every template edit.
# The grace is for counters on older Rails, which sets its own expiry only if TTL says -1.
#
# Adjust: this assumes `namespace: 'cache'`; fragments are matched without a namespace too. Exempt counters that must
# last for life.
rules:
  - name: rails-cache
    match: ['cache:*', 'views/*']
    ttl: 7d
    jitter: 10%
    grace: 2s
