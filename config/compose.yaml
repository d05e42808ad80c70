# docker compose -f config/compose.yaml up, and then redis-cli -p 6380
services:
  redis:
    image: redis:8
  ttlguard:
    build: ..
    depends_on: [redis]
    read_only: true
    environment:
      TTLGUARD_UPSTREAM: redis://redis:6379
      TTLGUARD_TTL: cache:*=1h session:*=24h
    ports:
      - 127.0.0.1:6380:6380
      - 127.0.0.1:9380:9380
