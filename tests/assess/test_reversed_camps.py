import polars as pl
import pytest

import pairrank
from pairrank.assess.judges.wording import panel_summary


@pytest.mark.parametrize("seed", [0, 2])
def test_a_camp_that_votes_backwards_is_called_the_reverse_of_the_others(seed):
    frame = pairrank.simulate(items=12, judges=9, votes_per_judge=50, spread=2, seed=seed).votes
    turned = pl.col("judge").is_in(frame["judge"].unique().sort()[:2].to_list())
    frame = frame.with_columns(
        left=pl.when(turned).then("right").otherwise("left"), right=pl.when(turned).then("left").otherwise("right")
    )
    summary = " ".join(panel_summary(pairrank.judges(frame)))
    assert "2 camps, of 7 and 2. Camp 2 ranks the items roughly in the reverse of camp 1's order" in summary
    assert "No judge is flagged" not in summary


def test_camps_of_unrelated_tastes_are_not():
    frame = pairrank.simulate(items=20, judges=12, votes_per_judge=80, camps=2, spread=3, seed=1).votes
    assert panel_summary(pairrank.judges(frame))[-1] == "The judges split into 2 camps, of 6 and 6."
