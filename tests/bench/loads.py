"""The kinds of work that a contender is given, and the figures that each yields."""

import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Protocol

from contenders import KEY_PREFIX, LONG_TIMEOUT_S, TTL_S, Stage
from processes import HOST, BenchError, output_of, pinned

KEY_COUNT = 100_000
VALUE = "v" * 64
KEY = KEY_PREFIX + "#" * 12  # load.c puts a random number there


class Metric(Enum):
    THROUGHPUT = "Operations/s"
    PROXY_CPU = "Proxy CPU, ns/operation"
    SERVER_CPU = "Server CPU, ns/operation"
    P50 = "Median latency, µs"
    P99 = "99th percentile, µs"
    SCAN_RATE = "Keys/s"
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

    def measure(self, stage: Stage, share: float) -> Figures:
        operations = max(1, round(self.operations * share / self.pipeline)) * self.pipeline
        if self.prepare:
            stage.ask_server("EVAL", self.prepare, "0")
        watched = {Metric.SERVER_CPU: stage.server, **({Metric.PROXY_CPU: stage.proxy} if stage.proxy else {})}
        with tempfile.TemporaryDirectory() as folder:
            greeting, operation = Path(folder, "greeting"), Path(folder, "operation")
            greeting.write_bytes(encode(self.greeting))
            operation.write_bytes(encode(self.operation + ("" if stage.contender.sets_expiry else self.own_expiry)))
            sizes = [operations, self.connections, self.pipeline, self.keys, int(self.reconnects)]
            client = [stage.programs.find("load"), f"{HOST}:{stage.entrance.port}", *map(str, [*sizes, greeting, operation])]
            before = {metric: service.cpu_ns() for metric, service in watched.items()}
            report = output_of(pinned(client, stage.client_cores), LONG_TIMEOUT_S)
        figures = {metric: (watched[metric].cpu_ns() - start) / operations for metric, start in before.items()}
        figures[Metric.THROUGHPUT], *latencies = map(float, report.split())
        if self.connections == 1:
            figures[Metric.P50], figures[Metric.P99] = latencies
        if self.leaves_volatile_keys:
            stage.check_every_key_expires()
        return figures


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
