#!/usr/bin/python3
"""test_applications.py rq|celery|django PROXY_PORT SERVER_PORT: runs a real application through the proxy."""

import operator
import sys

import redis

application, proxy_port, server_port = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
url = f"redis://127.0.0.1:{proxy_port}/0"
server = redis.Redis(port=server_port)


def assert_lasting(*keys):
    assert [server.ttl(key) for key in keys] == [-1] * len(keys), keys


def run_rq():
    from rq import Queue, Worker

    connection = redis.from_url(url)
    queue = Queue(connection=connection)
    jobs = [queue.enqueue(operator.add, n, 1) for n in range(5)]
    failing = queue.enqueue(operator.truediv, 1, 0)
    assert_lasting("rq:queue:default", "rq:queues", jobs[0].key)
    Worker([queue], connection=connection).work(burst=True)
    assert [job.result for job in jobs] == [1, 2, 3, 4, 5]
    assert failing.get_status() == "failed"
    assert_lasting("rq:queues", "rq:failed:default")


def run_celery():
    from celery import Celery
    from celery.contrib.testing.worker import start_worker

    app = Celery(broker=url, backend=url)

    @app.task(name="remember")
    def remember(n):
        redis.from_url(url).rpush("leak", n)
        return n + 1

    results = [remember.delay(n) for n in range(5)]
    assert_lasting("celery", "_kombu.binding.celery")
    with start_worker(app, perform_ping_check=False):
        assert [result.get(timeout=20) for result in results] == [1, 2, 3, 4, 5]
        assert_lasting("_kombu.binding.celery")
    assert 0 < server.ttl("leak") <= 3600
    assert server.ttl(f"celery-task-meta-{results[0].id}") > 80000


def run_django():
    from django.conf import settings

    settings.configure(CACHES={"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": url}})
    from django.core.cache import cache

    cache.set("forever", {"a": 1}, timeout=None)
    cache.set_many({"one": 1, "two": 2}, timeout=None)
    cache.set("short", 1, timeout=50)
    assert cache.incr("counter", ignore_key_check=True) == 1
    assert cache.incr("short") == 2
    assert cache.get("forever") == {"a": 1}
    with cache.lock("my-lock"):
        assert_lasting(":1:my-lock")
    assert all(server.ttl(f":1:{name}") > 3000 for name in ("forever", "one", "two", "counter"))
    assert 0 < server.ttl(":1:short") <= 50


{"rq": run_rq, "celery": run_celery, "django": run_django}[application]()
