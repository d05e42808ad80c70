# BullMQ and Bull: protects all of their keys. An expired id counter makes new jobs overwrite old ones, an expired meta
# key resumes a paused queue, and an expiry on a deduplication key drops jobs.
# Finished jobs do pile up, but under the same names as waiting ones: set removeOnComplete and removeOnFail instead.
#
# Adjust: replace "bull" if you set the `prefix` option.
exempt:
  - 'bull:*'
  - '{bull}:*'
