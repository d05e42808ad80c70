# phpredis sessions: a session's lock has no expiry when max_execution_time is 0, so a crash locks its user out for good.
# Sessions themselves expire by session.gc_maxlifetime.
#
# Adjust: the ttl must exceed your longest request. Replace the prefix if session.save_path sets one.
rules:
  - name: php-session-locks
    match: 'PHPREDIS_SESSION:*_LOCK'
    ttl: 1h
