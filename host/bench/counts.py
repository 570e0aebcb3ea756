"""Ways to count the work that a command has done, from its output."""

import re
from collections.abc import Callable
from pathlib import Path

Counter = Callable[[str], int]


def number(pattern: str) -> Counter:
    """The first group of the first match."""

    def count(output: str) -> int:
        found = re.search(pattern, output)
        return int(found[1].replace(",", "")) if found else 0

    return count


def matches(pattern: str) -> Counter:
    return lambda output: len(re.findall(pattern, output, re.MULTILINE))


def files(pattern: str) -> Counter:
    return lambda _: len(list(Path().glob(pattern)))


def rows_passed(output: str) -> int:
    """With several lanes, the summary has a line for each."""
    summary = output.rpartition("Summary [")[2]
    return sum(map(int, re.findall(r"(\d+) passed", summary)))


EXPECTED_FAILURES = matches(r"^ *XFAIL ")
FINDINGS = matches(r"^ *X?FAIL ")
LINES = matches(r"^.+$")
LOAD_REQUESTS = number(r'"requests": (\d+)')
RUNNER_PASSED = number(r"(?:Total|Passed): (\d+)")
