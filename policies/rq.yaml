# RQ: protects all of its keys. A job whose hash expires in the queue is neither run nor recorded as failed.
# Results that are kept on purpose share a prefix with those that leak, so no rule can tell them apart.
#
# Adjust: nothing, unless you changed RQ's key prefixes.
exempt:
  - 'rq:*'
