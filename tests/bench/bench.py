#!/usr/bin/env python3
"""Measures ttlguard beside a direct connection, twemproxy and HAProxy, and prints Markdown."""

import argparse
import resource
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import report
from contenders import Contender, Programs, stage
from loads import Figures
from processes import BenchError
from suites import SUITES, Suite

ROUNDS = 3
QUICK_SHARE = 0.05


def measure(programs: Programs, suite: Suite, rounds: int, share: float) -> report.Results:
    """Contenders take turns, so that a slow spell of the machine falls on all of them."""
    samples: dict[Contender, list[Figures]] = {contender: [] for contender in suite.contenders}
    for _ in range(rounds):
        for contender in suite.contenders:
            with stage(programs, contender, suite.proxy_alone) as running:
                samples[contender].append(suite.load.measure(running, share))
    return {
        contender: {metric: statistics.median(run[metric] for run in runs) for metric in runs[0]}
        for contender, runs in samples.items()
    }


def parse_arguments() -> argparse.Namespace:
    names = [suite.name for suite in SUITES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ttlguard", type=Path, metavar="PATH_TO_TTLGUARD")
    parser.add_argument("suites", nargs="*", default=names, metavar="SUITE", help=", ".join(names))
    parser.add_argument("--rounds", type=int, metavar="N", help=f"default {ROUNDS}, or 1 with --quick")
    parser.add_argument("--quick", action="store_true", help="small loads, to see that everything runs")
    arguments = parser.parse_intermixed_args()
    for name in arguments.suites:
        if name not in names:
            parser.error(f"no suite is called {name}; there are {', '.join(names)}")
    if arguments.rounds is None:
        arguments.rounds = 1 if arguments.quick else ROUNDS
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    programs = Programs(arguments.ttlguard)
    share = QUICK_SHARE if arguments.quick else 1.0
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinds, which stops the servers
    try:
        print(report.setting(programs, arguments.rounds, share), flush=True)
        for suite in SUITES:
            if suite.name in arguments.suites:
                print(report.section(suite, measure(programs, suite, arguments.rounds, share)), flush=True)
    except (BenchError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")


if __name__ == "__main__":
    main()
