"""What is measured, and what ttlguard aims for. A new benchmark is a new row."""

from dataclasses import dataclass, replace

from contenders import (
    CONTENDERS,
    DIRECT,
    HAPROXY,
    KEY_PREFIX,
    MAX_CLIENTS,
    SHARED,
    TTL_S,
    TTLGUARD,
    TWEMPROXY,
    Contender,
    haproxy,
    ttlguard,
)
from loads import KEY, VALUE, Audit, IdleClients, Load, Members, Metric, Reload, Traffic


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

IDLE_CLIENTS = MAX_CLIENTS - 100
ALONE = replace(ttlguard("without them"), scale=0)
MSET_KEYS = [f"{KEY}:{n}" for n in range(100)]
FILL_KEYS = f"for i=0,99999 do redis.call('setex',string.format('{KEY_PREFIX}%012d',i),3600,'{VALUE}') end"
FILL_LIST = "for i=1,10000 do redis.call('rpush','list','element'..i) end redis.call('expire','list',3600)"
EXPIRE = f"; EXPIRE {KEY} {TTL_S} NX"


def wide(name: str, title: str, load: Load, subject: Contender = TTLGUARD) -> Suite:
    """No target; the ratio shows where to look next."""
    return Suite(name, title, load, (), (haproxy(subject.transport), subject))


SUITES = (
    Suite(
        "pipelined",
        "50 connections, pipeline 32, the proxy alone on a core",
        Traffic(3_200_000),
        (Target(Metric.PROXY_CPU, 0.25, TWEMPROXY), Target(Metric.PROXY_CPU, 1.15, HAPROXY)),
        (DIRECT, TWEMPROXY, HAPROXY, SHARED, TTLGUARD),
        proxy_alone=True,
    ),
    Suite(
        "unpipelined",
        "50 connections, no pipeline",
        Traffic(300_000, pipeline=1),
        (
            Target(Metric.THROUGHPUT, 1, HAPROXY, TTLGUARD),
            Target(Metric.THROUGHPUT, 1.1, TWEMPROXY),
            Target(Metric.SERVER_CPU, 0.5, DIRECT),
        ),
        (*CONTENDERS, SHARED),
    ),
    Suite(
        "reconnecting",
        "A new connection for each request",
        Traffic(20_000, pipeline=1, reconnects=True),
        (Target(Metric.THROUGHPUT, 1.5, HAPROXY),),
        (*CONTENDERS, SHARED),
    ),
    Suite(
        "latency",
        "One connection",
        Traffic(40_000, connections=1, pipeline=1),
        (Target(Metric.P50, 1, HAPROXY), Target(Metric.P99, 1, HAPROXY)),
    ),
    against_haproxy(
        "large-values",
        "1 MB values, written and read",
        Traffic(1500, 8, 1, f"GET {KEY}; SET {KEY} {'v' * 1_000_000}", keys=50),
    ),
    against_haproxy(
        "large-replies", "10,000-element replies", Traffic(4000, 8, 1, "LRANGE list 0 -1", "", prepare=FILL_LIST)
    ),
    Suite(
        "idle",
        f"{IDLE_CLIENTS:,} idle clients that have each run one command",
        IdleClients(IDLE_CLIENTS),
        (Target(Metric.CLIENT_MEMORY, 2048),),
        (TWEMPROXY, HAPROXY, SHARED, TTLGUARD),
    ),
    Suite(
        "crowd",
        "Active clients beside those idle ones",
        Traffic(200_000, pipeline=1, bystanders=IDLE_CLIENTS),
        (Target(Metric.THROUGHPUT, 0.95, ALONE),),
        (ALONE, TTLGUARD),
    ),
    wide("get", "Pipelined GET", Traffic(2_400_000, operation=f"GET {KEY}", own_expiry="", prepare=FILL_KEYS)),
    wide("mget", "MGET of 100 keys", Traffic(80_000, 50, 4, f"MGET {' '.join([KEY] * 100)}", "", prepare=FILL_KEYS)),
    wide(
        "mset",
        "MSET of 100 keys; HAProxy's client sends the EXPIREs itself",
        Traffic(
            20_000,
            pipeline=4,
            operation="MSET " + " ".join(f"{key} {VALUE}" for key in MSET_KEYS),
            own_expiry="".join(f"; EXPIRE {key} {TTL_S} NX" for key in MSET_KEYS),
            keys=1000,
        ),
    ),
    wide("hot-key", "Pipelined INCR of one key", Traffic(2_400_000, operation=f"INCR {KEY}", own_expiry=EXPIRE, keys=1)),
    wide("multi", "Pipelined MULTI", Traffic(800_000, operation=f"MULTI; INCR {KEY}; EXEC", own_expiry=EXPIRE)),
    wide(
        "evalsha",
        "Pipelined EVALSHA",
        Traffic(600_000, operation=f"EVALSHA HASH 1 {KEY}", own_expiry=EXPIRE, script="return redis.call('incr',KEYS[1])"),
    ),
    wide(
        "own-window",
        "Pipelined INCR and the application's own EXPIRE NX",
        Traffic(400_000, operation=f"INCR {KEY}; EXPIRE {KEY} 60 NX", own_expiry=""),
    ),
    wide(
        "pubsub",
        "PUBLISH to 20 subscribers",
        Traffic(
            300_000, 8, 32, f"PUBLISH news {VALUE}", "",
            leaves_volatile_keys=False, bystanders=20, bystander_command="SUBSCRIBE news",
        ),
    ),
    wide("resp3", "Pipelined SET in RESP3", Traffic(1_600_000, greeting="HELLO 3")),
    wide("tls", "Pipelined SET over TLS", Traffic(1_600_000), ttlguard(transport="tls")),
    wide("unix", "Pipelined SET over a Unix socket", Traffic(1_600_000), ttlguard(transport="unix")),
    wide(
        "observe",
        "Pipelined SET in observe mode",
        Traffic(1_600_000, own_expiry="", leaves_volatile_keys=False),
        ttlguard(top_level="audit: off\nmode: observe"),
    ),
    Suite("reload", "Many rules", Reload(), (), (ttlguard("1,000 rules", 1000), ttlguard("10,000 rules", 10_000))),
    many_rules("prefixes", "app{n}:*"),
    many_rules("infixes", "*p{n}:*"),
    against_haproxy(
        "incr",
        "Pipelined INCR; HAProxy's client sends the EXPIRE itself",
        Traffic(1_600_000, operation=f"INCR {KEY}", own_expiry=EXPIRE),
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
