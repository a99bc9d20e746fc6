"""How the standings differ between two folders, for a pull request."""

from collections.abc import Sequence

from fsbench.records.schema import Record
from fsbench.report import verdict
from fsbench.report.boards import Board, boards_of, describe
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import Table, Text, bold, listed
from fsbench.report.numbers import counted, fixed, points
from fsbench.report.standings import Entry, Standings, common_rows, standings_of
from fsbench.report.tables import FAILURE_RULE, add_gaps, score_text


def changes(before: Sequence[Record], after: Sequence[Record]) -> str:
    """Markdown without links: the main standings, and any others in which a cell has changed."""
    page = Page(None, "Change in the standings")
    old_boards, boards = boards_of(before), boards_of(after)
    old, new = _outcomes(old_boards), _outcomes(boards)
    differing = {place for place in old.keys() & new.keys() if old[place] != new[place]}
    added, removed = new.keys() - old.keys(), old.keys() - new.keys()
    tally = f"{counted(len(added), 'cell')} added, {len(differing)} changed and {len(removed)} removed."
    page.say(tally if added or differing or removed else "No result has changed.")
    for board in boards:
        protocol = board.setting.protocol
        titles = {title for kind, title, _ in added | differing | removed if kind == protocol}
        if board is boards[0] or any(row.title in titles for row in board.rows):
            same = (b for b in old_boards if (b.setting, b.synthetic) == (board.setting, board.synthetic))
            _compare(page, next(same, None), board)
    if gone := sorted({place[:2] for place in old} - {place[:2] for place in new}):
        page.say("No longer there: ", listed(f"{title} ({protocol})" for protocol, title in gone), ".")
    return page.text()


def _outcomes(boards: Sequence[Board]) -> dict[tuple[str, str, str], object]:
    return {
        (row.setting.protocol, row.title, label): (
            row.data.digest,
            row.setting,
            row.cells[label].score if label in row.cells else row.status(label),
        )
        for board in boards
        for row in board.rows
        for label in row.records
    }


def _compare(page: Page, old_board: Board | None, board: Board) -> None:
    """Both standings are taken on the same data sets, or a change of data would pass for one of merit."""
    rows = common_rows(board) or standings_of(board)[0].rows
    earlier = {row.title: row for row in old_board.rows} if old_board else {}
    shared = [row for row in rows if row.title in earlier]
    now = Standings(board, shared or rows)
    then = Standings(old_board, [earlier[row.title] for row in shared]) if old_board and shared else None
    protocol = board.setting.protocol
    page.heading(
        [f"The {protocol} protocol{' (optimistic)' * (protocol == 'paper')} on ", verdict.scope(now)]
    )
    header = ["Place", "Before", "Selector", "Mean rank", "Score", "Change"]
    lines = [_line(now, then, entry) for entry in now.ranked]
    if protocol == "fair":
        header += ["Gain over random", "Wins / ties / losses"]
        for entry, line in zip(now.ranked, lines, strict=True):
            line += [str(entry.gain.interval), entry.gain.tally] if entry.gain else ["", ""]
    page.table(Table(header, lines, left=(2,)))
    notes: list[Text] = [f"Run with {describe(now.rows)}."]
    if any(entry.unfinished for entry in now.ranked):
        notes.append(f" {FAILURE_RULE}")
    if fresh := [row.title for row in rows if row not in now.rows]:
        notes += [" Left out, as new: ", listed(fresh), "."]
    if unused := [data_set_link(row.title) for row in board.counted if row not in rows]:
        notes += [" Left out, as not every selector was run there: ", listed(unused), "."]
    if then and (gone := [entry.label for entry in then.ranked if not now.entry(entry.label)]):
        notes += [" No longer ranked: ", listed(gone), "."]
    page.say(notes)
    add_gaps(page, [(board, row) for row in rows], level=3)


def _line(now: Standings, then: Standings | None, entry: Entry) -> list[Text]:
    old = then.entry(entry.label) if then else None
    return [
        str(now.place(entry)),
        str(then.place(old)) if then and old else bold("new"),
        selector_link(entry.card, strong=old is None),
        fixed(entry.rank),
        score_text(entry),
        points(entry.score - old.score, 2) if old and old.score != entry.score else "",
    ]
