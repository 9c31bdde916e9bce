"""Pixel comparisons of the grid, the profiles and the ranking with baseline_images/."""

import made_up_searches as made
import pytest

from onese import OneSE, PairedSE, Tolerance, plot

pytestmark = pytest.mark.image
image = pytest.mark.mpl_image_compare
dark_image = pytest.mark.mpl_image_compare(style="dark_background")


@image
def test_grid_in_one_column():
    return plot(made.grid(failed=[0]), width="single").figure_


@dark_image
def test_large_grid_in_the_dark():
    return plot(made.grid(range(1, 25), range(1, 21))).figure_


@image
def test_profiles_with_two_rules():
    return plot(made.random(failed=[3]), rule=[OneSE(), Tolerance(relative=0.05)]).figure_


@dark_image
def test_profiles_of_categories_in_one_dark_column():
    return plot(made.network(), width="single").figure_


@pytest.mark.mpl_image_compare(style="grayscale")
def test_ranking_of_kinds_in_one_grey_column():
    return plot(made.kinds(), width="single").figure_


@image
def test_ranking_with_a_threshold_for_each():
    return plot(
        made.named(["Age", "Age, sex", "All", made.LONG], failed=[2]), rule=PairedSE()
    ).figure_
