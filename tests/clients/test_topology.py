#!/usr/bin/python3
"""test_topology.py sentinel|cluster|tls PORT [SECONDS]: redis-py writes new keys, and then checks that they all expire."""

import sys
import time

import redis
from redis.sentinel import Sentinel

kind, port = sys.argv[1], int(sys.argv[2])


def connect():
    if kind == "sentinel":
        return Sentinel([("127.0.0.1", port)]).master_for("main")
    if kind == "cluster":
        return redis.RedisCluster("127.0.0.1", port)
    return redis.Redis("localhost", port, ssl=True, ssl_ca_certs="ca.pem", ssl_check_hostname=True)


client = connect()
acknowledged = []
end = time.monotonic() + float(sys.argv[3] if sys.argv[3:] else 0.3)
print("writing", flush=True)
while time.monotonic() < end:
    key = f"c:{time.monotonic_ns()}"
    try:
        client.incr(key)
        acknowledged.append(key)
    except (redis.RedisError, redis.exceptions.RedisClusterException):
        time.sleep(0.05)

client = connect()
pipeline = client.pipeline(transaction=False)
for key in acknowledged:
    pipeline.ttl(key)
ttls = pipeline.execute()
assert -1 not in ttls, f"{ttls.count(-1)} of {len(ttls)} keys have no expiry"
assert sum(ttl > 0 for ttl in ttls) > 0.9 * len(ttls) > 10
print(f"{len(ttls)} keys expire")
