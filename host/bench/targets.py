"""The speed that the project aims for."""

import math
from dataclasses import dataclass
from enum import Enum

# Ten times the input may cost a little more than ten times as much, as caches fill.
LINEAR = 12
FLAT = 1.1


@dataclass(frozen=True)
class Bound:
    what: str
    unit: str
    limit: float
    is_floor: bool = False
    goal: float | None = None

    def gap(self, value: float, limit: float) -> float:
        """The factor by which a value misses a limit. Up to 1, it meets it."""
        if not self.is_floor:
            return value / limit
        return limit / value if value > 0 else math.inf

    def show(self, value: float) -> str:
        return f"{value:,.0f}{self.unit}" if value >= 100 else f"{value:.3g}{self.unit}"

    def show_limit(self, limit: float) -> str:
        return f"{'≥' if self.is_floor else '≤'} {self.show(limit)}"


def at_least(what: str, limit: float, goal: float | None = None) -> Bound:
    return Bound(what, "×", limit, is_floor=True, goal=goal)


def at_most(what: str, limit: float, unit: str = "×") -> Bound:
    return Bound(what, unit, limit)


class Target(Enum):
    LIST = at_least("`list`, speed against the Inspector", 80, goal=100)
    CALL = at_least("`call`, speed against the Inspector", 80, goal=100)
    PROBE = at_least("`probe`, speed against the Inspector", 50)
    STDIO_PROBE = at_most("`probe --stdio`, beyond the server's start and stop", 10, " ms")
    REVISION = at_most("Further round trips to find the revision", 1, "")
    CHECK = at_most("`check` of 20 tools without `conformance`, beyond the server's start", 2, " s")
    CALLS = at_least("Generated calls over stdio, rate against toolproof", 20, goal=40)
    SOUND_LANE = at_most("`check` of a sound gateway without `conformance`, beyond its boot", 15, " s")
    FAILING_LANE = at_most("`check` of a faulty gateway without `conformance`, beyond its boot", 60, " s")
    SIDE_BY_SIDE = at_most("Scenarios that wait side by side, time against one wait", 2)
    MATRIX = at_least("The direct matrix, speed against the runner through `npx`", 2.5, goal=5)
    DEFAULT_RUN = at_least("A bare `conformance run`, speed against a stack for each cell", 5, goal=10)
    RECORDING = at_most("Recording's share of a conformance run, as an upper bound", 5, "%")
    BLESS = at_most("`--bless`, CPU time for ten times the rows", LINEAR)
    CATALOG = at_most("`catalog`, CPU time for 20,000 tools against 2,000", LINEAR)
    CONTRACT = at_most("`contract`, CPU time for 20,000 tools against 2,000", LINEAR)
    GROWTH = at_most("Any other command, CPU time for ten times the input", LINEAR)
    REPORT = at_most("Opening a report of 10,000 rows", 2, " s")
    STREAM = at_most("`call`, memory for a stream ten times as long", FLAT)
    WRK = at_least("`load`, requests per CPU-second against wrk", 0.8, goal=1)
    LOCUST = at_least("`load`, requests per CPU-second against Locust", 20)
    LOAD_STREAMS = at_most("`load`, cost of a request with SSE replies", 1.5)
    LOAD_SESSIONS = at_most("`load`, cost of a request with sessions", 1.5)
    LOAD_CAPTURES = at_most("`load`, cost of a request with captures", 1.5)
    LOAD_CROWD = at_most("`load`, cost of a request with 5,000 users", 1.5)
    LOAD_STDIO = at_most("`load`, cost of a request over stdio against HTTP", 1)
    LOAD_MEMORY = at_most("`load`, memory with 1,000 users", 100, " MiB")
    LOAD_FLAT = at_most("`load`, memory in a run five times as long", FLAT)
    REGRESSION = at_most("Time against the build of `--earlier`", 1.1)
