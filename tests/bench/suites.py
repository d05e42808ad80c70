"""What is measured, and what ttlguard aims for. A new benchmark is a new row."""

from dataclasses import dataclass

from contenders import TWEMPROXY, Contender
from loads import IdleClients, Load, Metric, Traffic


@dataclass(frozen=True)
class Target:
    metric: Metric
    at_most: float
    relative_to: Contender | None = None  # makes `at_most` a ratio


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    load: Load
    proxy_alone: bool = False
    targets: tuple[Target, ...] = ()


SUITES = (
    Suite(
        "pipelined",
        "50 connections, pipeline 32, the proxy alone on a core",
        Traffic(commands=3_200_000, connections=50, pipeline=32),
        proxy_alone=True,
        targets=(Target(Metric.PROXY_CPU, at_most=0.5, relative_to=TWEMPROXY),),
    ),
    Suite(
        "unpipelined",
        "50 connections, no pipeline, nothing pinned",
        Traffic(commands=300_000, connections=50, pipeline=1),
    ),
    Suite(
        "idle",
        "Idle clients that have each run one command",
        IdleClients(clients=4000),
        targets=(Target(Metric.CLIENT_MEMORY, at_most=2048),),
    ),
)
