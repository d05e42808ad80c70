# Spring Session: protects all of its keys. It keeps a session's hash five minutes longer than the session, which a
# cap would undo; sessions with a negative timeout are meant to stay; and its indexes must outlive the sessions.
#
# Adjust: replace the prefix if you set spring.session.redis.namespace.
exempt:
  - 'spring:session:*'
