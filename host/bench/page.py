"""How long a browser takes to open a large report."""

import os
from pathlib import Path

from counts import number, rows_passed
from inputs import write_scenarios
from programs import CF
from results import Results, duration, print_head
from targets import Target
from timing import Command, in_turns, run

ROWS = 10_000
PICTURE_BYTES = number(r"(\d+) bytes written")
# The picture of a blank page has less than half of this.
FULL_PICTURE = 12_000
# No name resolves, so the browser's own services reach nothing.
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND'"""


def opening(page: Path, least_bytes: int) -> Command:
    # Chromium does not start as root with its sandbox on.
    sandbox = "--no-sandbox" if os.getuid() == 0 else ""
    # The picture makes it lay the page out and paint it.
    outputs = "--user-data-dir=profile --screenshot=page.png"
    return Command(f"chromium {FLAGS} {sandbox} {outputs} {page.resolve().as_uri()}", PICTURE_BYTES, least_bytes)


def section(results: Results) -> None:
    print_head("The report", "What", "Time", "An empty page", "Difference")
    with results.row(f"Chromium opens {ROWS:,} rows", Target.REPORT) as row:
        report = Path("report.html")
        empty = Path("empty.html")
        empty.write_text("<p>empty</p>")
        file = write_scenarios(Path("rows.yml"), ROWS, "- op: PromptsList\n")
        run(Command(f"{CF} scenario run {file} --html {report} --lane fixture-direct --jobs 4", rows_passed, ROWS))
        full, bare = in_turns(opening(report, FULL_PICTURE), opening(empty, 1), rounds=2)
        row.value = full.seconds - bare.seconds
        row.cells = [duration(full.seconds), duration(bare.seconds), duration(row.value)]
