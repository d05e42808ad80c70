# Celery (kombu): protects its queues and routing. An expired binding set makes messages vanish without an error.
# Task results expire by Celery's own result_expires, which a cap must not shorten.
#
# Adjust: queues have no prefix, so add the name of each queue other than the default one, twice, as below.
# `ttlguard check --connect` finds them. Put your global_keyprefix in front if you set one.
exempt:
  - celery
  - "celery\x06\x16*"   # the same queue's priority levels
  - '_kombu.binding.*'
  - '*.pidbox*'
  - 'celeryev.*'
  - unacked
  - unacked_index
  - unacked_mutex
  - 'celery-task*'
  - 'chord-unlock-*'
