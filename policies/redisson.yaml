# Redisson: protects the companion keys that hold its deadlines, lock queues and limiter state.
#
# Adjust: Redisson's objects have the names that you gave them, so add those of your locks, semaphores, rate limiters,
# queues and atomic counters. A counter is a plain key with no expiry, and would restart from zero.
exempt:
  - 'redisson_*'
  - '{*}:permits*'
  - '{*}:value*'
  - '{*}:timeout'
  - '{*}:redisson_*'
