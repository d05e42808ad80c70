"""The results as Markdown."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

from contenders import CONTENDERS, RULE_COUNT, Contender, Programs
from loads import KEY_COUNT, VALUE, Figures, Metric
from processes import ALL_CORES
from suites import Suite, Target

Results = dict[Contender, Figures]


def setting(programs: Programs, rounds: int, share: float) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = [f"Redis {programs.version('redis-server')}"] + [
        f"{each.name} {programs.version(each.program, each.version_flag)}"
        for each in CONTENDERS
        if each.program
    ]
    return (
        f"- Hardware: {model[1] if model else platform.machine()}, {len(ALL_CORES)} cores, "
        f"Linux {platform.release()}.\n"
        f"- Software: {', '.join(versions)}. Each proxy has one thread.\n"
        f"- Writes: {len(VALUE)}-byte values, over {KEY_COUNT:,} random keys. ttlguard has {RULE_COUNT} "
        "rules and gets plain `SET`; the others get `SET ... EX`.\n"
        f"- Figures: medians of {rounds}, at {share:.0%} of the full loads. "
        "In brackets: the last column's figure divided by that one.\n"
    )


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(results: Results, contender: Contender, metric: Metric) -> str:
    figure, subject = results[contender].get(metric), list(results)[-1]
    if figure is None:
        return ""
    if contender is subject or not figure or metric not in results[subject]:
        return f"{figure:,.0f}"
    return f"{figure:,.0f} ({results[subject][metric] / figure:.2f})"


def _verdict(results: Results, target: Target) -> str:
    subject = target.subject or list(results)[-1]
    figure = results[subject][target.metric]
    limit, measured = f"{target.limit:,.0f}", f"{figure:,.0f}"
    if target.relative_to:
        figure /= results[target.relative_to][target.metric]
        limit, measured = f"{target.limit:.2f} × {target.relative_to.name}", f"{figure:.2f}"
    is_floor = target.metric in (Metric.THROUGHPUT, Metric.SCAN_RATE)
    outcome = "met" if (figure >= target.limit if is_floor else figure <= target.limit) else "**missed**"
    bound = "at least" if is_floor else "at most"
    return f"- {subject.name}, {target.metric.value}: {bound} {limit}. Measured {measured}: {outcome}."


def section(suite: Suite, results: Results) -> str:
    table = [_row(["", *(each.name for each in results)]), _row(["---", *["---:"] * len(results)])]
    table += [
        _row([metric.value, *(_cell(results, each, metric) for each in results)])
        for metric in Metric
        if any(metric in figures for figures in results.values())
    ]
    verdicts = [_verdict(results, target) for target in suite.targets]
    return "\n\n".join([f"## {suite.title}", "\n".join(table), "\n".join(verdicts)]).rstrip() + "\n"
