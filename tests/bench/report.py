"""The results as Markdown."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

from contenders import CONTENDERS, RULE_COUNT, TTLGUARD, Contender, Programs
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
        "In brackets: ttlguard's figure divided by that one.\n"
    )


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(results: Results, contender: Contender, metric: Metric) -> str:
    figure = results[contender].get(metric)
    if figure is None:
        return ""
    if contender is TTLGUARD or not figure:
        return f"{figure:,.0f}"
    return f"{figure:,.0f} ({results[TTLGUARD][metric] / figure:.2f})"


def _verdict(results: Results, target: Target) -> str:
    figure = results[TTLGUARD][target.metric]
    limit, measured = f"{target.at_most:,.0f}", f"{figure:,.0f}"
    if target.relative_to:
        figure /= results[target.relative_to][target.metric]
        limit, measured = f"{target.at_most:.2f} of {target.relative_to.name}'s", f"{figure:.2f}"
    outcome = "met" if figure <= target.at_most else "**missed**"
    return f"Target ({target.metric.value}): at most {limit}. Measured {measured}: {outcome}."


def section(suite: Suite, results: Results) -> str:
    table = [_row(["", *(each.name for each in results)]), _row(["---", *["---:"] * len(results)])]
    table += [
        _row([metric.value, *(_cell(results, each, metric) for each in results)])
        for metric in Metric
        if metric in results[TTLGUARD]
    ]
    verdicts = [_verdict(results, target) for target in suite.targets]
    return "\n\n".join([f"## {suite.title}", "\n".join(table), *verdicts]) + "\n"
