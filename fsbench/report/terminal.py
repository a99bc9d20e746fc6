"""The short table that ends a run."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.records.schema import Record
from fsbench.records.store import Store
from fsbench.report import stamps

SHORT_HEADERS = {
    "Mean rank": "Rank",
    "Balanced accuracy": "Bal. acc.",
    "Gain over random": "Over random",
    "R² \N{MULTIPLICATION SIGN} 100": "R²",
    "Gain in R²": "Over random",
    "Wins / ties / losses": "W / T / L",
}


def summary(records: Sequence[Record], folder: Path | None = None) -> str:
    """Return a table for each group of data sets that may be compared, or nothing without records.

    Given the folder that holds these records, it remembers the text there until they change.
    """
    if folder is None:
        return _tables(records)
    store = Store(folder)
    cells = sorted(
        digest(record.selection.identity, record.status, record.selector.display_name)
        + digest(record.data.about.title, record.selector.label, asdict(record.setting))
        + digest([asdict(learner) for learner in record.learners])
        for record in records
    )
    stamp = digest(stamps.digest_of_inputs(store), cells)
    text = stamps.recall(store, "summary", stamp)
    if text is None:
        text = _tables(records)
        stamps.keep(store, "summary", stamp, text)
    return text


def _tables(records: Sequence[Record]) -> str:
    from fsbench.analysis.boards import boards_of
    from fsbench.analysis.standings import main_standings
    from fsbench.analysis.tidy import tidy_frame
    from fsbench.report import wording
    from fsbench.report.document import shown_name
    from fsbench.report.markup import plain
    from fsbench.report.tables import failure_rule, overall_table, search_table

    parts = []
    for board in boards_of(tidy_frame(records)):
        standings = main_standings(board)
        table = search_table(standings) if board.is_search else overall_table(standings)
        table = replace(table, header=[SHORT_HEADERS.get(plain(title), title) for title in table.header])
        meaning = wording.summary_of(standings.contests)
        lines = [plain(["On ", wording.scope(standings), f", protocol {board.protocol}: {meaning}"])]
        lines += [table.plain(), failure_rule(standings)]
        others = [contest.title for contest in board.contests if contest not in standings.contests]
        others += [shown_name(card) for label, card in board.cards.items() if not standings.entry(label)]
        if others:
            lines.append(plain(f"On the pages, but not in this table: {', '.join(others)}."))
        parts.append("\n".join(filter(None, lines)))
    return "\n\n".join(parts)
