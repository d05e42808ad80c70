"""What is measured, and what ttlguard aims for. A new benchmark is a new row."""

from dataclasses import dataclass

from contenders import CONTENDERS, HAPROXY, TTL_S, TTLGUARD, TWEMPROXY, Contender, ttlguard
from loads import KEY, VALUE, Audit, IdleClients, Load, Metric, Traffic


@dataclass(frozen=True)
class Target:
    metric: Metric
    limit: float  # a floor for throughput, otherwise a ceiling
    relative_to: Contender | None = None  # makes the limit a ratio
    subject: Contender | None = None  # the last contender by default


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    load: Load
    targets: tuple[Target, ...] = ()
    contenders: tuple[Contender, ...] = CONTENDERS
    proxy_alone: bool = False


def many_rules(name: str, pattern: str) -> Suite:
    one, many = ttlguard("1 rule", 1, pattern), ttlguard("1,000 rules", 1000, pattern)
    title = f"Pipelined SET under rules like `{pattern.format(n='N')}`, the proxy alone on a core"
    return Suite(name, title, Traffic(3_200_000), (Target(Metric.PROXY_CPU, 1.2, one),), (one, many), True)


def against_haproxy(name: str, title: str, load: Load, subject: Contender = TTLGUARD) -> Suite:
    return Suite(name, title, load, (Target(Metric.THROUGHPUT, 0.9, HAPROXY),), (HAPROXY, subject))


MEMKEYS = Contender("redis-cli --memkeys")
AUDIT = Contender("ttlguard audit", sets_expiry=True)
SMALL_AUDIT = Contender("a tenth of the keys", sets_expiry=True, scale=0.1)
AUDIT_MEMORY = Target(Metric.PEAK_MEMORY, 64 * 1024)
RANDOM_NAME = "redis.sha1hex(i):gsub('%d',{['0']=':',['1']='/',['2']='-',['3']='g',['4']='h',['5']='i',['6']='_'})..''"
FILL = "for i=1,1000000 do redis.call('setex','filler:'..i,3600,i) end"

SUITES = (
    Suite(
        "pipelined",
        "50 connections, pipeline 32, the proxy alone on a core",
        Traffic(3_200_000),
        (Target(Metric.PROXY_CPU, 0.5, TWEMPROXY),),
        proxy_alone=True,
    ),
    Suite("unpipelined", "50 connections, no pipeline", Traffic(300_000, pipeline=1)),
    Suite(
        "idle",
        "Idle clients that have each run one command",
        IdleClients(clients=4000),
        (Target(Metric.CLIENT_MEMORY, 2048),),
    ),
    many_rules("prefixes", "app{n}:*"),
    many_rules("infixes", "*p{n}:*"),
    against_haproxy(
        "incr",
        "Pipelined INCR; HAProxy's client sends the EXPIRE itself",
        Traffic(1_600_000, operation=f"INCR {KEY}", own_expiry=f"; EXPIRE {KEY} {TTL_S} NX"),
    ),
    against_haproxy(
        "hset",
        "Pipelined HSET under a field rule; HAProxy's client sends the HEXPIRE itself",
        Traffic(
            800_000,
            operation=f"HSET {KEY} otp 1 name {VALUE}",
            own_expiry=f"; HEXPIRE {KEY} {TTL_S} NX FIELDS 1 otp",
        ),
        ttlguard(rule=f"fields: [{{match: otp, ttl: {TTL_S}}}]"),
    ),
    Suite(
        "audit",
        "Reading 2,000,000 keys",
        Audit(2_000_000),
        (Target(Metric.SCAN_RATE, 5, MEMKEYS), Target(Metric.SCAN_RATE, 0.8, SMALL_AUDIT), AUDIT_MEMORY),
        (MEMKEYS, SMALL_AUDIT, AUDIT),
    ),
    Suite("audit-random", "Reading 2,000,000 random names", Audit(2_000_000, RANDOM_NAME), (AUDIT_MEMORY,), (AUDIT,)),
    Suite(
        "scan",
        "Pipelined SET while the background scan runs at its default rate",
        Traffic(3_200_000, prepare=FILL),
        (Target(Metric.THROUGHPUT, 0.95, TTLGUARD),),
        (TTLGUARD, ttlguard("scanning", top_level="audit: {interval: 10ms}")),
    ),
)
