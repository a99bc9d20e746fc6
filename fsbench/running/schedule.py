"""The cells of a run in their order, with each data set loaded as its turn comes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from fsbench.data.dataset import Dataset
from fsbench.data.source import DataSource
from fsbench.running.cell import Cell
from fsbench.running.forecast import USUAL_SHAPE, effort
from fsbench.running.inputs import Input, Inputs
from fsbench.running.ledger import Ledger
from fsbench.running.plan import Plan, Planner
from fsbench.running.request import Request

Loaded = list[tuple[Plan, Dataset]]


class Workload(NamedTuple):
    cells: int
    effort: float

    @classmethod
    def of(cls, plans: list[Plan]) -> Self:
        efforts = [effort(plan.data.rows, plan.data.features) for plan in plans for _ in plan.cells]
        return cls(len(efforts), sum(efforts))


class Schedule:
    def __init__(
        self,
        request: Request,
        inputs: Inputs,
        planner: Planner,
        ledger: Ledger,
        notice: Callable[[str], None],
    ) -> None:
        self._inputs, self._planner, self._ledger, self._notice = inputs, planner, ledger, notice
        self._task_is_given = request.table.task is not None
        self._expected: dict[Input, Workload] = {}
        self._guessed: set[Input] = set()
        """These have never been loaded, so it is not known which of their cells are stored."""
        self._downloads: set[Input] = set()
        self._guessed_cells = self._needed_cells = 0
        self._loaded: dict[Input, Loaded] = {}
        finished = []
        for wanted in inputs.wanted:
            cards = inputs.known_cards(wanted)
            if cards is None:
                self._guessed.add(wanted)
                if inputs.needs_download(wanted):
                    self._downloads.add(wanted)
                is_expected = wanted in self._downloads or inputs.is_at_hand(wanted)
                cells = len(planner.entrants) * len(request.seeds) if is_expected else 0
                shape = wanted.shape if isinstance(wanted, DataSource) else None
                self._expected[wanted] = Workload(cells, cells * effort(*shape or USUAL_SHAPE))
                continue
            plans = [planner.plan(card) for card in cards]
            if any(plan.cells for plan in plans):
                self._expected[wanted] = Workload.of(plans)
            else:
                finished += plans
        # A fault in what the user named stops the run before any cell has run.
        for wanted in inputs.named:
            if wanted in self._expected and wanted not in self._loaded and inputs.known_cards(wanted) is None:
                self._loaded[wanted] = self._load(wanted)
        for plan in finished:
            ledger.open(plan, None)

    @property
    def total(self) -> Workload:
        """All the run's cells. Data sets still to be loaded are taken to need as many as the earlier ones."""
        share = self._needed_cells / self._guessed_cells if self._guessed_cells else 1
        parts = [(part, share if wanted in self._guessed else 1) for wanted, part in self._expected.items()]
        cells = round(sum(part.cells * factor for part, factor in parts))
        return Workload(cells, sum(part.effort * factor for part, factor in parts))

    @property
    def is_guess(self) -> bool:
        return any(self._expected[wanted].cells for wanted in self._guessed)

    @property
    def cells_to_download(self) -> int:
        return sum(self._expected[wanted].cells for wanted in self._downloads)

    def __iter__(self) -> Iterator[tuple[Cell, Dataset]]:
        for wanted in list(self._expected):
            for plan, data in self._loaded.pop(wanted) if wanted in self._loaded else self._load(wanted):
                self._ledger.open(plan, data)
                if plan.cells:
                    self._introduce(plan)
                yield from ((cell, data) for cell in plan.cells)

    def _load(self, wanted: Input) -> Loaded:
        loaded = [(self._planner.plan(card), data) for card, data in self._inputs.load(wanted)]
        if wanted in self._downloads and not loaded:  # Most likely there is no network.
            self._expected |= dict.fromkeys(self._downloads, Workload(0, 0))
        self._downloads.discard(wanted)
        guess, self._expected[wanted] = self._expected[wanted], Workload.of([plan for plan, _ in loaded])
        if wanted in self._guessed and loaded and guess.cells:
            self._guessed_cells += guess.cells
            self._needed_cells += self._expected[wanted].cells
        self._guessed.discard(wanted)
        return loaded

    def _introduce(self, plan: Plan) -> None:
        card = plan.data
        if card.place and not self._task_is_given:
            target = f"has {len(card.classes)} classes" if card.classes else "is a quantity"
            self._notice(f"{card.about.title}: The target {target}, so the task is {card.task} (see --task).")
        for note in card.notes:
            self._notice(f"{card.about.title}: {note}")
