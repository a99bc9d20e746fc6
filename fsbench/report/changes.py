"""How the standings differ between two folders, for a pull request."""

from collections.abc import Sequence

from fsbench.analysis.boards import Board, boards_of
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import counted, fixed, points
from fsbench.analysis.standings import Entry, Standings, main_standings
from fsbench.analysis.tidy import tidy_frame
from fsbench.records.schema import Record
from fsbench.report import wording
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import Tabular, Text, bold, listed
from fsbench.report.tables import add_faults, failure_rule, interval_text, score_headers, score_text


def changes(before: Sequence[Record], after: Sequence[Record]) -> str:
    """Return Markdown without links: the main standings, and any others in which a cell has changed."""
    page = Page(None, "Change in the standings")
    old_boards, boards = boards_of(tidy_frame(before)), boards_of(tidy_frame(after))
    old, new = _cells(old_boards), _cells(boards)
    differing = {place for place in old.keys() & new.keys() if old[place] != new[place]}
    added, removed = new.keys() - old.keys(), old.keys() - new.keys()
    counts = f"{counted(len(added), 'cell')} added, {len(differing)} changed and {len(removed)} removed."
    page.say(counts if added or differing or removed else "No result has changed.")
    for board in boards:
        titles = {title for protocol, title, _ in added | differing | removed if protocol == board.protocol}
        if board is boards[0] or any(contest.title in titles for contest in board.contests):
            _compare(
                page, next((one for one in old_boards if one.conditions == board.conditions), None), board
            )
    if gone := sorted({place[:2] for place in old} - {place[:2] for place in new}):
        page.say("No longer there: ", listed(f"{title} ({protocol})" for protocol, title in gone), ".")
    return page.text()


def _cells(boards: Sequence[Board]) -> dict[tuple[str, str, str], object]:
    return {
        (board.protocol, contest.title, label): (
            contest.data.digest,
            board.conditions,
            contest.results[label].score if label in contest.results else contest.fault(label).status,
        )
        for board in boards
        for contest in board.contests
        for label in contest.cards
    }


def _shared_by_all(board: Board) -> Sequence[Contest]:
    """Return the data sets on which every selector was run, so that a newcomer is in the table."""
    labels = {label for label, card in board.cards.items() if not card.reference}
    return [one for one in board.counted if labels <= one.cards.keys()] or main_standings(board).contests


def _compare(page: Page, old_board: Board | None, board: Board) -> None:
    """Both standings are taken on the same data sets, or a change of data would pass for one of merit."""
    contests = _shared_by_all(board)
    earlier = {contest.title: contest for contest in old_board.contests} if old_board else {}
    shared = [contest for contest in contests if contest.title in earlier]
    now = Standings(board, shared or contests)
    then = Standings(old_board, [earlier[one.title] for one in shared]) if old_board and shared else None
    caution = " (optimistic)" if board.is_optimistic else ""
    page.heading([f"The {board.protocol} protocol{caution} on ", wording.scope(now)])
    header = ["Place", "Before", "Selector", "Mean rank"]
    for score, gain in score_headers(now):
        header += [score, "Change"] if board.is_search else [score, "Change", gain]
    if not board.is_search:
        header.append("Wins / ties / losses")
    page.table(Tabular(header, [_line(now, then, entry) for entry in now.ranked], left=(2,)))
    notes: list[Text] = [f"Run with {wording.describe(now.contests)}. {failure_rule(now)}".strip()]
    if fresh := [contest.title for contest in contests if contest not in now.contests]:
        notes += [" Left out, as new: ", listed(fresh), "."]
    if unused := [data_set_link(contest.title) for contest in board.counted if contest not in contests]:
        notes += [" Left out, as not every selector was run there: ", listed(unused), "."]
    if then and (gone := [entry.label for entry in then.ranked if not now.entry(entry.label)]):
        notes += [" No longer ranked: ", listed(gone), "."]
    page.say(notes)
    add_faults(page, [(board, contest) for contest in contests], level=3)


def _line(now: Standings, then: Standings | None, entry: Entry) -> list[Text]:
    old = then.entry(entry.label) if then else None
    line: list[Text] = [
        str(now.place(entry)),
        str(then.place(old)) if then and old else bold("new"),
        selector_link(entry.card, strong=old is None),
        fixed(entry.rank),
    ]
    for task, score in entry.scores.items():
        change = score - old.scores.get(task, score) if old else 0
        line += [score_text(entry, task), points(change, 2) if change else ""]
        if not now.board.is_search:
            line.append(interval_text(entry.gain, task))
    if not now.board.is_search:
        line.append(entry.gain.counts if entry.gain else "")
    return line
