"""The figures for searches that one curve can't show: a grid, profiles and a ranking."""

from onese.figures.searches.kinds import draw_search, pick_kind

__all__ = ["draw_search", "pick_kind"]
