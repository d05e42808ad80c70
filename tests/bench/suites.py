"""What is measured, and what ttlguard aims for. A new benchmark is a new row."""

from dataclasses import dataclass

from contenders import CONTENDERS, HAPROXY, KEY_PREFIX, TTL_S, TTLGUARD, TWEMPROXY, Contender, ttlguard
from loads import KEY, VALUE, Audit, IdleClients, Load, Members, Metric, Traffic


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


MEMBERS = ttlguard("members rule", rule=f"members: {{ttl: {TTL_S}}}")
NO_RULE = ttlguard("no rule", pattern="other{n}:*")


def reaping(name: str, title: str, load: Members) -> Suite:
    targets = (Target(Metric.REAP_TIME, 10_000), Target(Metric.LONGEST_CALL, 10_000))
    return Suite(name, f"A million members due at once, {title}", load, targets, (MEMBERS,))


def adding(name: str, title: str, operation: str, keys: int = 100_000) -> Suite:
    load = Traffic(1_600_000, operation=operation, keys=keys, leaves_volatile_keys=False)
    return Suite(name, title, load, (Target(Metric.THROUGHPUT, 1 / 3, NO_RULE),), (NO_RULE, MEMBERS))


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
    reaping("reap-set", "in one set", Members(1, 1_000_000)),
    reaping("reap-list", "in one list", Members(1, 1_000_000, "RPUSH")),
    reaping("reap-many", "in 100,000 sets", Members(100_000, 1_000_000)),
    Suite("reap-idle", "100,000 idle sets", Members(100_000, 100_000, are_due=False), (), (NO_RULE, MEMBERS)),
    adding("sadd", "Pipelined SADD of 1,000 members to one set", f"SADD {KEY_PREFIX}pods {KEY}", 1000),
    adding("sadd-large", "Pipelined SADD of 100,000 members to one set", f"SADD {KEY_PREFIX}pods {KEY}"),
    adding("sadd-many", "Pipelined SADD to 100,000 sets", f"SADD {KEY} pod"),
)
