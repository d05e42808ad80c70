"""The kinds of work that a contender is given, and the figures that each yields."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from enum import Enum
from http.client import HTTPConnection
from pathlib import Path
from typing import Protocol

from contenders import KEY_PREFIX, LONG_TIMEOUT_S, TTL_S, Stage
from processes import BenchError, output_of, pinned

IDLE_S = 5
KEY_COUNT = 100_000
VALUE = "v" * 64
KEY = KEY_PREFIX + "#" * 12  # load.c puts a random number there


class Metric(Enum):
    THROUGHPUT = "Operations/s"
    PROXY_CPU = "Proxy CPU, ns/operation"
    SERVER_CPU = "Server CPU, ns/operation"
    P50 = "Median latency, µs"
    P99 = "99th percentile, µs"
    START = "Start-up, ms"
    RELOAD = "Reload, ms"
    SCRAPE = "Scrape, ms"
    SCAN_RATE = "Keys/s"
    REAP_TIME = "From the deadline to the last removal, ms"
    LONGEST_CALL = "Longest call on the server, µs"
    IDLE_CPU = "Server and proxy CPU, µs/s"
    PEAK_MEMORY = "Peak memory, KiB"
    CLIENT_MEMORY = "Proxy memory, bytes/client"


Figures = dict[Metric, float]


class Load(Protocol):
    def measure(self, stage: Stage, share: float) -> Figures:
        """Runs `share` of the full load."""


def encode(commands: str) -> bytes:
    """Commands are separated by semicolons."""
    requests = [command.split() for command in commands.split(";") if command]
    return "".join(
        f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words) for words in requests
    ).encode()


@dataclass(frozen=True)
class Traffic:
    """load.c, repeating one operation on random keys as fast as it can."""

    operations: int
    connections: int = 50
    pipeline: int = 32
    operation: str = f"SET {KEY} {VALUE}"
    own_expiry: str = f" EX {TTL_S}"  # what a client without ttlguard adds to the operation
    keys: int = KEY_COUNT
    greeting: str = ""
    reconnects: bool = False
    prepare: str = ""  # run once, on the server
    leaves_volatile_keys: bool = True
    script: str = ""  # loaded first; HASH stands for its hash
    bystanders: int = 0  # clients that send `bystander_command` once and then only read
    bystander_command: str = "PING"

    def measure(self, stage: Stage, share: float) -> Figures:
        operations = max(1, round(self.operations * share / self.pipeline)) * self.pipeline
        if self.prepare:
            stage.ask_server("EVAL", self.prepare, "0")
        watched = {Metric.SERVER_CPU: stage.server, **({Metric.PROXY_CPU: stage.proxy} if stage.proxy else {})}
        sha = stage.ask_server("SCRIPT", "LOAD", self.script).strip()
        commands = self.operation.replace("HASH", sha)
        with tempfile.TemporaryDirectory() as folder, self._bystanders(stage, share):
            greeting, operation = Path(folder, "greeting"), Path(folder, "operation")
            greeting.write_bytes(encode(self.greeting))
            operation.write_bytes(encode(commands + ("" if stage.contender.sets_expiry else self.own_expiry)))
            sizes = [operations, self.connections, self.pipeline, self.keys, int(self.reconnects)]
            client = ["env", f"SSL_CERT_FILE={stage.folder}/both.pem", stage.programs.find("load"), stage.client_address, *map(str, [*sizes, greeting, operation])]
            before = {metric: service.cpu_ns() for metric, service in watched.items()}
            report = output_of(pinned(client, stage.client_cores), LONG_TIMEOUT_S)
        figures = {metric: (watched[metric].cpu_ns() - start) / operations for metric, start in before.items()}
        figures[Metric.THROUGHPUT], *latencies = map(float, report.split())
        if self.connections == 1:
            figures[Metric.P50], figures[Metric.P99] = latencies
        if self.leaves_volatile_keys:
            stage.check_every_key_expires()
        return figures

    @contextmanager
    def _bystanders(self, stage: Stage, share: float) -> Iterator[None]:
        count = round(self.bystanders * share * stage.contender.scale)
        with ExitStack() as stack:
            for _ in range(count):
                connection = stack.enter_context(stage.entrance.connect())
                connection.sendall(encode(self.bystander_command))
                connection.recv(1024)
                if "SUBSCRIBE" in self.bystander_command:
                    connection.setblocking(True)
                    reader = stack.enter_context(subprocess.Popen("cat", stdin=connection.fileno(), stdout=subprocess.DEVNULL))
                    stack.callback(reader.kill)
            yield


@dataclass(frozen=True)
class Reload:
    """The time that the rules take: to start, to reload on SIGHUP, and to list in a scrape."""

    def measure(self, stage: Stage, share: float) -> Figures:
        admin = re.findall(r"admin: (.*)", Path(stage.folder, "proxy.conf").read_text())[0]
        time.sleep(0.2)
        start = time.monotonic()
        os.kill(stage.entrance.pid, signal.SIGHUP)
        with closing(HTTPConnection(admin)) as connection:
            connection.request("GET", "/healthz")  # the same thread answers, so this waits for the reload
            connection.getresponse().read()
            elapsed = time.monotonic() - start
            connection.request("GET", "/metrics")
            if b"ttlguard_reloads_total 1" not in connection.getresponse().read():
                raise BenchError("the reload did not happen")
        scrape = time.monotonic() - start - elapsed
        return {Metric.START: stage.start_ms, Metric.RELOAD: elapsed * 1000, Metric.SCRAPE: scrape * 1000}


@dataclass(frozen=True)
class Audit:
    """Reads every key's size: ttlguard with `audit`, and a direct client with `redis-cli --memkeys`."""

    keys: int
    name: str = "'user:'..i..':cart'"  # in Lua

    def measure(self, stage: Stage, share: float) -> Figures:
        keys = round(self.keys * share * stage.contender.scale)
        stage.ask_server("EVAL", f"for i=1,{keys} do redis.call('set',{self.name},'{VALUE}') end", "0")
        port = str(stage.server.port)
        command = [stage.programs.find("redis-cli"), "-p", port, "--memkeys"]
        if stage.contender.sets_expiry:
            command = [stage.programs.find("ttlguard"), "audit", "--upstream", port, "--rate", "0"]
        with tempfile.NamedTemporaryFile("r") as usage:
            start = time.monotonic()
            output_of([stage.programs.find("time"), "-f", "%M", "-o", usage.name, *command], LONG_TIMEOUT_S)
            return {Metric.SCAN_RATE: keys / (time.monotonic() - start), Metric.PEAK_MEMORY: int(usage.read())}


@dataclass(frozen=True)
class Members:
    """Members added through the proxy, which are then left idle, or all made due at once."""

    keys: int
    members: int
    add: str = "SADD"
    are_due: bool = True

    def measure(self, stage: Stage, share: float) -> Figures:
        total = round(self.members * share)
        per_command = min(100, self.members // self.keys)
        with stage.entrance.connect() as client, client.makefile("rb") as replies:
            for start in range(0, total, 1000):
                firsts = range(start, start + 1000, per_command)
                words = [(at * self.keys // self.members, range(at, at + per_command)) for at in firsts]
                client.sendall(encode(";".join(f"{self.add} {KEY_PREFIX}{k} {' '.join(map(str, m))}" for k, m in words)))
                for _ in firsts:
                    replies.readline()
        while stage.ask_server("ZCOUNT", "ttlguard:1:due", "0", "2").strip() != "0":
            time.sleep(0.1)
        return self._reap(stage) if self.are_due else self._idle(stage)

    @staticmethod
    def _reap(stage: Stage) -> Figures:
        backdate = (
            "for _,c in ipairs(redis.call('zrange',KEYS[1],0,-1)) do "
            "redis.call('zunionstore',c,1,c,'weights',0) redis.call('zadd',KEYS[1],3,c) end"
        )
        stage.ask_server("CONFIG", "SET", "slowlog-log-slower-than", "500", "slowlog-max-len", "100000")
        with stage.server.connect() as client:
            script = f"*4\r\n$4\r\nEVAL\r\n${len(backdate)}\r\n{backdate}\r\n$1\r\n1\r\n$14\r\nttlguard:1:due\r\n"
            client.settimeout(LONG_TIMEOUT_S)
            client.sendall(encode("MULTI") + script.encode() + encode("SLOWLOG RESET;EXEC;ECHO done"))
            while b"done" not in client.recv(1024):
                pass
        start = time.monotonic()
        while stage.ask_server("DBSIZE").strip() != "0":
            time.sleep(0.05)
        elapsed = time.monotonic() - start
        calls = json.loads(stage.ask_server("--json", "SLOWLOG", "GET", "-1"))
        return {Metric.REAP_TIME: elapsed * 1000, Metric.LONGEST_CALL: max((call[2] for call in calls), default=500)}

    @staticmethod
    def _idle(stage: Stage) -> Figures:
        services = (stage.server, stage.entrance)
        before = sum(service.cpu_ns() for service in services)
        time.sleep(IDLE_S)
        return {Metric.IDLE_CPU: (sum(service.cpu_ns() for service in services) - before) / 1000 / IDLE_S}


@dataclass(frozen=True)
class IdleClients:
    """Clients that each write once and then stay connected."""

    clients: int

    def measure(self, stage: Stage, share: float) -> Figures:
        clients = round(self.clients * share)
        with ExitStack() as connections:
            self._add_client(stage, connections)  # pays for whatever is set up once
            before = stage.entrance.resident_bytes()
            for _ in range(clients):
                self._add_client(stage, connections)
            growth = stage.entrance.resident_bytes() - before
        return {Metric.CLIENT_MEMORY: growth / clients} if stage.proxy else {}

    @staticmethod
    def _add_client(stage: Stage, connections: ExitStack) -> None:
        connection = connections.enter_context(stage.entrance.connect())
        connection.sendall(encode(f"SET {KEY} {VALUE}"))
        with connection.makefile("rb") as replies:
            reply = replies.readline()
        if reply != b"+OK\r\n":
            raise BenchError(f"{stage.contender.name} answered SET with {reply!r}")
