"""What a run says of its size and of the time that is left."""

import shutil
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from fsbench.running.forecast import Forecast, effort
from fsbench.running.request import Listener
from fsbench.running.run import execute, request_from
from fsbench.running.workers.job import Outcome

SMALL, LARGE = SimpleNamespace(rows=100, features=100), SimpleNamespace(rows=1000, features=1000)


def forecasts(cells, compiling=0):
    """Finish the cells on two workers, at one second for a small one."""
    said, now = [], [0.0]
    forecast = Forecast(lambda line: said.append((now[0], line)), clock=lambda: now[0])
    whole = sum(effort(data.rows, data.features) for data in cells)
    for data in cells:
        outcome = Outcome("ok", None, seconds=data.rows / 100, preparing_seconds=compiling)
        now[0] += (outcome.seconds + compiling) / 2
        forecast.add(data, outcome, whole)
        compiling = 0
    return said


def test_small_tables_foretell_the_time_of_large_ones():
    said = forecasts([SMALL] * 30 + [LARGE] * 360)
    assert said[0] == (15, "The remaining cells will take about 30 minutes.")
    assert said[-1] == (960, "The remaining cells will take about 14 minutes.")
    assert len(said) == 7


def test_a_few_slow_cells_wait_a_minute_for_their_forecast():
    assert forecasts([LARGE] * 100)[0] == (60, "The remaining cells will take about 7 minutes.")


def test_compiling_is_not_expected_to_go_on():
    assert forecasts([SMALL] * 1230, compiling=200)[0][1].endswith("about 10 minutes.")


def test_a_short_run_gets_no_forecast():
    assert not forecasts([SMALL] * 140)


@pytest.mark.parametrize(
    ("offline", "line"),
    [
        (True, "3 cells to compute."),
        (False, "15 cells to compute, 12 of them on data sets that must be downloaded."),
    ],
)
def test_a_run_begins_with_its_number_of_cells(tmp_path, monkeypatch, offline, line):
    monkeypatch.setattr("fsbench.running.forecast.MANY_CELLS", 1)

    def stop(message):
        raise KeyboardInterrupt(message)

    with pytest.raises(KeyboardInterrupt, match=line):
        execute(
            request_from(
                {
                    "selectors": "fisher",
                    "datasets": "wine",
                    "suites": "paper",
                    "out": tmp_path,
                    "offline": offline,
                }
            ),
            Listener(stop),
        )


@pytest.mark.slow
def test_stored_cells_of_data_sets_that_were_never_loaded_are_soon_counted_out(tmp_path, monkeypatch):
    monkeypatch.setattr("fsbench.running.forecast.MANY_CELLS", 1)
    said, totals = [], []
    listener = Listener(said.append, lambda _: nullcontext(lambda done, total: totals.append(total)))
    options = {"selectors": "variance", "suites": "embedded", "classifiers": "knn", "task": "classification"}
    execute(request_from(options | {"out": tmp_path, "selectors": "mi"}), Listener(said.append))
    assert said[0] == "30 cells to compute."
    shutil.rmtree(tmp_path / "cache")
    said.clear()
    execute(request_from(options | {"out": tmp_path}), listener)
    assert said[0] == "Up to 30 cells to compute."
    assert totals[0] == 30 and max(totals[1:]) <= 12 and totals[-1] == len(totals) - 1
