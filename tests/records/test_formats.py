"""Each `format-N` folder was written by the release that introduced that format, and is never rewritten."""

import shutil
from pathlib import Path

from fsbench.records import codec
from fsbench.records.store import Store

FORMAT_1 = Path(__file__).with_name("format-1")


def test_format_1_exports_and_renders(cli, tmp_path):
    shutil.copytree(FORMAT_1 / "records", tmp_path / "results/records")
    assert cli("export").stdout == (FORMAT_1 / "export.csv").read_text()
    cli("leaderboard", "results")
    assert "CLL" in (tmp_path / "results/README.md").read_text()


def test_format_1_is_read_whole():
    store = Store(FORMAT_1)
    records = store.all()
    assert len(records) == 4
    for record in records:
        again = codec.decode(type(record), codec.encode(record).encode(), "a copy")
        assert (again.data, again.selector, again.setting) == (record.data, record.selector, record.setting)
        assert again.result.choices == record.result.choices
        assert (again.result.confusion == record.result.confusion).all()
        tested = record.result.confusion[0, :, 0, 0].sum()
        assert tested == sum(record.data.rows - rows for rows in record.result.train_rows)
