"""The kinds of row that several sections share."""

from results import Results, Row, duration, print_head
from timing import Command, in_turns, median


def race_head(title: str) -> None:
    print_head(title, "What", "Time", "Peer", "Ratio")


def show_race(row: Row, ours: float, peer_name: str, peer: float) -> None:
    row.value = peer / ours
    row.cells = [duration(ours), f"{peer_name}: {duration(peer)}", f"{row.value:.1f}× as fast"]


def race(row: Row, ours: Command, peer_name: str, peer: Command, rounds: int = 3) -> None:
    our_run, peer_run = in_turns(ours, peer, rounds=rounds)
    show_race(row, our_run.seconds, peer_name, peer_run.seconds)


def alone(results: Results, what: str, command: Command) -> None:
    with results.row(what) as row:
        row.cells = [duration(median(command))]
