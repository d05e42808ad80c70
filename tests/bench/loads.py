"""The kinds of work that a contender is given, and the figures that each yields."""

import csv
from contextlib import ExitStack
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from contenders import KEY_PREFIX, TTL_S, Stage
from processes import HOST, BenchError, output_of, pinned

KEY_COUNT = 100_000
VALUE = "v" * 64
TRAFFIC_TIMEOUT_S = 600


class Metric(Enum):
    THROUGHPUT = "Commands/s"
    PROXY_CPU = "Proxy CPU, ns/command"
    SERVER_CPU = "Server CPU, ns/command"
    CLIENT_MEMORY = "Proxy memory, bytes/client"


Figures = dict[Metric, float]


class Load(Protocol):
    def measure(self, stage: Stage, share: float) -> Figures:
        """Runs `share` of the full load."""


def set_command(stage: Stage, key: str) -> list[str]:
    expiry = [] if stage.contender.sets_expiry else ["EX", str(TTL_S)]
    return ["SET", KEY_PREFIX + key, VALUE, *expiry]


@dataclass(frozen=True)
class Traffic:
    """redis-benchmark, writing random keys as fast as it can."""

    commands: int
    connections: int
    pipeline: int

    def measure(self, stage: Stage, share: float) -> Figures:
        # Whole pipelines only, or redis-benchmark would send more commands than it was asked to.
        commands = round(self.commands * share / self.pipeline) * self.pipeline
        client = [stage.programs.find("redis-benchmark"), "--csv", "-h", HOST, "-p", str(stage.entrance.port)]
        client += f"-n {commands} -c {self.connections} -P {self.pipeline} -r {KEY_COUNT}".split()
        client += set_command(stage, "__rand_int__")

        watched = {Metric.SERVER_CPU: stage.server}
        if stage.proxy:
            watched[Metric.PROXY_CPU] = stage.proxy
        before = {metric: service.cpu_ns() for metric, service in watched.items()}
        report = output_of(pinned(client, stage.client_cores), TRAFFIC_TIMEOUT_S)
        figures = {metric: (watched[metric].cpu_ns() - start) / commands for metric, start in before.items()}
        _test, per_second, *_latencies = next(csv.reader(report.splitlines()[-1:]))
        return {**figures, Metric.THROUGHPUT: float(per_second)}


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
        words = set_command(stage, "idle")
        request = f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
        connection = connections.enter_context(stage.entrance.connect())
        connection.sendall(request.encode())
        with connection.makefile("rb") as replies:
            reply = replies.readline()
        if reply != b"+OK\r\n":
            raise BenchError(f"{stage.contender.name} answered SET with {reply!r}")
