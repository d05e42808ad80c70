# Sidekiq: protects its queues and bookkeeping. An expired queue, schedule or retry set loses jobs without an error.
# Its daily statistics carry five years on purpose, so a cap would erase history.
#
# Adjust: put your namespace in front of each pattern if you use redis-namespace. The names are short, so add
# `db:` to them if another application uses the same ones in another database.
exempt:
  - 'queue:*'
  - queues
  - schedule
  - retry
  - dead
  - processes
  - profiles
  - 'stat:*'
  - '*:work'      # the jobs that a process is running; Sidekiq expires these itself
  - '*:workers'
