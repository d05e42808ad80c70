"""What is compared: each proxy, on one thread, in front of a fresh server."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from processes import ALL_CORES, HOST, BenchError, Service, free_port, output_of, serving

SERVERS = Path.home() / ".cache/ttlguard/servers"
TTL_S = 3600
RULE_COUNT = 50
KEY_PREFIX = f"app{RULE_COUNT}:"  # the last rule's
MAX_CLIENTS = 9900  # what 20,000 descriptors allow
LONG_TIMEOUT_S = 600


@dataclass(frozen=True)
class Contender:
    """The arguments and the configuration are templates; stage() fills them in."""

    name: str
    program: str = ""  # none: clients talk to the server itself
    arguments: str = ""
    configuration: str = ""
    version_flag: str = "--version"
    sets_expiry: bool = False  # so its clients ask for none
    transport: str = "tcp"  # how clients reach it: tcp, unix or tls
    scale: float = 1  # of the data, for loads that have any


DIRECT = Contender("direct")

TWEMPROXY = Contender(
    "twemproxy",
    program="nutcracker",
    arguments="--conf-file {file} --stats-addr {host} --stats-port {spare_port}",
    configuration="""\
bench:
  listen: {host}:{port}
  redis: true
  servers:
    - {host}:{server_port}:1
""",
)

TTLGUARD_LISTENS = {
    "tcp": "{host}:{port}",
    "unix": "['unix:{folder}/proxy.sock', '{host}:{port}']",
    "tls": "{{address: '{host}:{port}', tls: {{cert: {folder}/both.pem}}}}",
}
HAPROXY_BINDS = {
    "tcp": "{host}:{port}",
    "unix": "{folder}/proxy.sock,{host}:{port}",
    "tls": "{host}:{port} ssl crt {folder}/both.pem",
}


def haproxy(transport: str = "tcp") -> Contender:
    configuration = f"""\
global
  nbthread 1
listen bench
  mode tcp
  bind {HAPROXY_BINDS[transport]}
  timeout connect 10s
  timeout client 1h
  timeout server 1h
  server redis {{host}}:{{server_port}}
"""
    return Contender("HAProxy", "haproxy", f"-db -n {MAX_CLIENTS} -f {{file}}", configuration, "-v", transport=transport)


def ttlguard(
    name: str = "ttlguard",
    rules: int = RULE_COUNT,
    pattern: str = "app{n}:*",
    rule: str = f"ttl: {TTL_S}",
    top_level: str = "audit: off",
    upstream: str = "",
    transport: str = "tcp",
) -> Contender:
    """Its last rule is the one for KEY_PREFIX. The last two arguments add keys to those mappings."""
    numbers = [*range(RULE_COUNT + 1, RULE_COUNT + rules), RULE_COUNT]
    lines = [f"- {{match: '{pattern.format(n=n)}', {rule}}}" for n in numbers]
    literal = "\n".join([top_level, "rules:", *lines]).replace("{", "{{").replace("}", "}}")
    addresses = f"listen: {TTLGUARD_LISTENS[transport]}\n" + "admin: {host}:{spare_port}\nupstream:\n  url: {host}:{server_port}\n"
    return Contender(name, "ttlguard", "run -c {file}", f"{addresses}  {upstream}\nthreads: 1\n{literal}\n", sets_expiry=True, transport=transport)


HAPROXY = haproxy()
TTLGUARD = ttlguard()
SHARED = ttlguard("ttlguard, share", upstream="share: 1")
CONTENDERS = (DIRECT, TWEMPROXY, HAPROXY, TTLGUARD)


@dataclass(frozen=True)
class Programs:
    ttlguard: Path

    def find(self, name: str) -> str:
        if name in ("ttlguard", "load"):
            path = shutil.which(self.ttlguard.absolute().with_name(name))
        else:
            newest_first = sorted(
                SERVERS.glob("redis-*/bin"),
                key=lambda folder: [int(part) for part in re.findall(r"\d+", folder.parent.name)],
                reverse=True,
            )
            # Debian installs both peers in /usr/sbin, which only root's PATH has.
            folders = [*map(str, newest_first), *os.get_exec_path(), "/usr/sbin"]
            path = shutil.which(name, path=os.pathsep.join(folders))
        if not path:
            raise BenchError(f"cannot find the program {name}")
        return str(path)

    def version(self, name: str, flag: str = "--version") -> str:
        number = re.search(r"\d+\.\d+\.\d+", output_of([self.find(name), flag]))
        return number[0] if number else "of unknown version"


@dataclass(frozen=True)
class Stage:
    """One contender, running."""

    programs: Programs
    contender: Contender
    server: Service
    proxy: Service | None
    client_cores: Sequence[int]
    folder: str
    start_ms: float  # until the proxy listened

    @property
    def entrance(self) -> Service:
        return self.proxy or self.server

    @property
    def client_address(self) -> str:
        tcp = f"{HOST}:{self.entrance.port}"
        return {"tcp": tcp, "unix": f"unix:{self.folder}/proxy.sock", "tls": f"tls:{tcp}"}[self.contender.transport]

    def ask_server(self, *words: str) -> str:
        cli = [self.programs.find("redis-cli"), "-h", HOST, "-p", str(self.server.port)]
        return output_of([*cli, *words], LONG_TIMEOUT_S)

    def check_every_key_expires(self) -> None:
        """As a whole, or by its fields."""
        keyspace = self.ask_server("info", "keyspace")
        counts = re.search(r"keys=(\d+),expires=(\d+)(?:.*subexpiry=(\d+))?", keyspace)
        if not counts or counts[1] not in (counts[2], counts[3]):
            raise BenchError(f"{self.contender.name} left no keys, or some without expiry:\n{keyspace}")


def _make_certificate(file: Path) -> None:
    options = f"-x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:{HOST} -keyout - -out -"
    file.write_text(output_of(["openssl", "req", *options.split()]))


@contextmanager
def stage(programs: Programs, contender: Contender, proxy_alone: bool) -> Iterator[Stage]:
    """With `proxy_alone`, the last core is the proxy's and the rest go to the server and the clients."""
    proxy_cores, other_cores = (ALL_CORES[-1:], ALL_CORES[:-1]) if proxy_alone else (ALL_CORES, ALL_CORES)
    if not other_cores:
        raise BenchError("a core for the proxy alone needs a machine with two")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        port = free_port()
        command = [programs.find("redis-server"), "--bind", HOST, "--port", str(port)]
        server = stack.enter_context(serving([*command, "--dir", folder, "--save", "", "--enable-debug-command", "local"], port, other_cores))
        proxy, start_ms = None, 0.0
        if contender.program:
            port = spare_port = free_port()
            while spare_port == port:
                spare_port = free_port()
            file = Path(folder, "proxy.conf")
            values = dict(host=HOST, port=port, server_port=server.port, spare_port=spare_port, file=file, folder=folder)
            if contender.transport == "tls":
                _make_certificate(Path(folder, "both.pem"))
            file.write_text(contender.configuration.format_map(values))
            arguments = [word.format_map(values) for word in contender.arguments.split()]
            command = [programs.find(contender.program), *arguments]
            start = time.monotonic()
            proxy = stack.enter_context(serving(command, port, proxy_cores))
            start_ms = (time.monotonic() - start) * 1000
        yield Stage(programs, contender, server, proxy, other_cores, folder, start_ms)
