"""The committed leaderboard, and what the README quotes of it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
BOARD = ROOT / "leaderboard"


def standings(page):
    (table,) = re.findall(r"^\|  \| Selector \| Mean rank .*\n(?:\|.*\n)+", page.read_text("utf-8"), re.M)
    return table


def test_the_readme_has_the_leaderboards_standings():
    expected = standings(BOARD / "README.md").replace("](", "](leaderboard/")
    assert standings(ROOT / "README.md") == expected, "Copy the standings from leaderboard/README.md."


def test_every_file_that_the_readme_links_to_exists():
    targets = re.findall(r"\]\(([^)#:]+)[)#]", (ROOT / "README.md").read_text("utf-8"))
    assert targets and not [target for target in targets if not (ROOT / target).exists()]


def test_the_leaderboard_and_the_weights_stay_small_enough_to_clone():
    for folder in BOARD, ROOT / "weights":
        files = (
            path
            for path in folder.rglob("*.*")
            if not {"cache", "logs"} & set(path.relative_to(folder).parts)
        )
        assert sum(path.stat().st_size for path in files if path.is_file()) < 25e6
