"""The short table that ends a run."""

from dataclasses import replace

from fsbench.records.schema import Record
from fsbench.report import search_page, verdict
from fsbench.report.boards import boards_of
from fsbench.report.markup import plain
from fsbench.report.standings import standings_of
from fsbench.report.tables import FAILURE_RULE, overall_table, search_table

SHORT_HEADERS = {"Mean rank": "Rank", "Gain over random": "Over random", "Wins / ties / losses": "W / T / L"}


def summary(records: list[Record]) -> str:
    """A table for each group of data sets that may be averaged. Empty if there are no records."""
    parts = []
    for board in boards_of(records):
        protocol, standings = board.setting.protocol, standings_of(board)[0]
        if protocol == "fair":
            table = overall_table(standings)
            table = replace(table, header=[SHORT_HEADERS.get(plain(title), title) for title in table.header])
            meaning = "balanced accuracy (%) over sizes and classifiers, with 95% intervals"
        else:
            table, meaning = search_table(standings), search_page.SUMMARY[protocol]
        lines = [plain(["On ", verdict.scope(standings), f", protocol {protocol}: {meaning}"]), table.plain()]
        if protocol == "fair" and any(entry.unfinished for entry in standings.entries):
            lines.append(FAILURE_RULE)
        if others := [row.title for row in board.rows if row not in standings.rows]:
            lines.append(plain(f"On the pages, but not in this table: {', '.join(others)}."))
        parts.append("\n".join(lines))
    return "\n\n".join(parts)
