"""How time and memory grow with ten times the input."""

from contextlib import ExitStack

from inputs import INPUTS, Input, Setting
from results import Results, duration, print_head
from servers import Transport
from targets import Target
from timing import Run, middle, repeat


def measure(case: Input, size: int, transport: Transport) -> Run:
    with ExitStack() as running:
        command = case.make(Setting(size, transport, running))
        return middle(repeat(command, budget=0.3, watch_memory=True))


def growth(results: Results, case: Input, transport: Transport) -> None:
    over = f", {transport}" if case.has_server else ""
    size = case.size_over(transport)
    what = f"`{case.command}`{over}: {size:,} to {size * 10:,} {case.unit}"
    with results.row(what, case.target) as row:
        small = measure(case, size, transport)
        large = measure(case, size * 10, transport)
        cpu = large.own_cpu / small.own_cpu
        row.value = large.peak_mebibytes / small.peak_mebibytes if case.target == Target.STREAM else cpu
        row.cells = [
            f"{duration(small.seconds)} to {duration(large.seconds)}",
            f"{duration(small.own_cpu)} to {duration(large.own_cpu)}",
            f"{cpu:.1f}×",
            f"{small.peak_mebibytes:.0f} to {large.peak_mebibytes:.0f} MiB",
        ]


def section(results: Results) -> None:
    print_head("Ten times the input", "What", "Time", "Own CPU time", "Its growth", "Peak memory")
    for case in INPUTS:
        for transport in Transport if case.has_server else [Transport.HTTP]:
            growth(results, case, transport)
