# Laravel: protects its queues, Horizon's records and the cache's tag indexes. An index that expires before its items
# leaves them out of a later flush.
#
# Adjust: the leading * stands for your application's prefix. Add the names of locks that you take with no timeout,
# since an expiry would let a second holder in.
exempt:
  - '*queues:*'
  - '*horizon:*'
  - '*tag:*:key'
  - '*tag:*:entries'
  - '*:standard_ref'
  - '*:forever_ref'
