"""Starts the programs under test, and reads what they cost from /proc."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"
TIMEOUT_S = 10
ALL_CORES = sorted(os.sched_getaffinity(0))


class BenchError(Exception):
    """A measurement could not be made, or would mislead."""


@dataclass(frozen=True)
class Service:
    pid: int
    port: int

    def connect(self) -> socket.socket:
        return socket.create_connection((HOST, self.port), TIMEOUT_S)

    def cpu_ns(self) -> int:
        """Time on a core so far, user and kernel, over all threads."""
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    def resident_bytes(self) -> int:
        """From smaps, which counts pages exactly; statm only estimates."""
        words = Path(f"/proc/{self.pid}/smaps_rollup").read_text().split()
        return int(words[words.index("Rss:") + 1]) * 1024


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def pinned(command: Sequence[str], cores: Sequence[int]) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]


def output_of(command: Sequence[str], timeout_s: float = TIMEOUT_S) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout_s, check=False)
    if done.returncode:
        raise BenchError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout or done.stderr


def _starts_listening(process: "subprocess.Popen[bytes]", service: Service) -> bool:
    deadline = time.monotonic() + TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            service.connect().close()
            return True
        except ConnectionRefusedError:
            time.sleep(0.002)
    return False


@contextmanager
def serving(command: Sequence[str], port: int, cores: Sequence[int]) -> Iterator[Service]:
    """Runs `command`, which must listen on `port`, until the block ends."""
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(pinned(command, cores), stdout=log, stderr=log) as process:
            try:
                service = Service(process.pid, port)
                if not _starts_listening(process, service):
                    log.seek(0)
                    raise BenchError(f"{command[0]} did not start:\n{log.read()}")
                yield service
            finally:
                process.kill()
