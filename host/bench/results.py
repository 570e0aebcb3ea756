"""Prints Markdown tables as their rows are measured, and then the targets and the gaps."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from targets import Target
from timing import NoEvidence


@dataclass
class Row:
    what: str
    cells: list[str] = field(default_factory=list)
    # What the row's target is held to.
    value: float | None = None


@dataclass(frozen=True)
class Measured:
    value: float
    case: str


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


class Results:
    def __init__(self) -> None:
        self.worst: dict[Target, Measured] = {}
        self.spoilt: set[Target] = set()
        self.errors: list[str] = []

    @contextmanager
    def guard(self, what: str, target: Target | None = None) -> Iterator[None]:
        """A failure costs one row, and the run goes on."""
        try:
            yield
        except (NoEvidence, OSError) as error:
            print(f"error: {what}: {error}", file=sys.stderr)
            print_row(what, f"**error**: {str(error).splitlines()[0]}")
            self.errors.append(what)
            if target:
                self.spoilt.add(target)

    @contextmanager
    def row(self, what: str, target: Target | None = None) -> Iterator[Row]:
        row = Row(what)
        with self.guard(what, target):
            yield row
            print_row(what, *row.cells)
            if target and row.value is not None:
                self.keep_the_worst(target, Measured(row.value, what))

    def keep_the_worst(self, target: Target, measured: Measured) -> None:
        bound = target.value
        candidates = [measured, self.worst.get(target, measured)]
        self.worst[target] = max(candidates, key=lambda one: bound.gap(one.value, bound.limit))

    def gap(self, target: Target, limit: float | None = None) -> float:
        return target.value.gap(self.worst[target].value, limit or target.value.limit)

    def print_targets(self) -> None:
        print_head("Targets", "What", "Target", "Goal", "Measured", "Met")
        for target in Target:
            bound = target.value
            if target in self.spoilt:
                outcome = ["", "**error**"]
            elif target in self.worst:
                outcome = [bound.show(self.worst[target].value), "yes" if self.gap(target) <= 1 else "**no**"]
            else:
                outcome = ["", "not measured"]
            goal = bound.show(bound.goal) if bound.goal else ""
            print_row(bound.what, bound.show_limit(bound.limit), goal, *outcome)

    def print_gaps(self) -> None:
        print_head("Gaps", "What", "Worst case", "Wanted", "Measured", "Short by")
        for what in self.errors:
            print_row("**error**", what, "", "", "")
        missed = {target: target.value.limit for target in self.worst if self.gap(target) > 1}
        goals = {target: target.value.goal for target in self.worst if target not in missed}
        missed_goals = {target: goal for target, goal in goals.items() if goal and self.gap(target, goal) > 1}
        self.print_misses("target", missed)
        self.print_misses("goal", missed_goals)

    def print_misses(self, kind: str, limits: dict[Target, float]) -> None:
        gaps = {target: self.gap(target, limit) for target, limit in limits.items()}
        for target in sorted(gaps, key=gaps.__getitem__, reverse=True):
            bound = target.value
            worst = self.worst[target]
            wanted = f"{kind} {bound.show_limit(limits[target])}"
            print_row(bound.what, worst.case, wanted, bound.show(worst.value), f"{gaps[target]:.2f}×")
