"""The colours and dashes that all figures share, and the names of their parts."""

from collections.abc import Mapping

from matplotlib.typing import LineStyleType

from onese.core.errors import check_spelling

Style = Mapping[str, Mapping[str, object] | bool]

PARTS = (
    *("line", "points", "eligible", "bars", "band", "best_bar", "failed", "off_scale"),
    *("best", "best_line", "best_label", "chosen", "chosen_line", "chosen_label"),
    *("threshold", "threshold_label", "size_axis", "size_title", "log_ticks", "axis_break"),
    *("splits", "train", "others", "frontier", "legend", "notice", "letter"),
    *("paths", "other_paths", "path_labels", "leaders", "zero_line"),
    *("best_share", "chosen_share", "k_path", "inner", "inner_mean", "outer"),
    *("cells", "cell_labels", "colorbar", "order"),
)
# Okabe and Ito's colours, which colour-blind readers can tell apart: blue first, then the rest.
ON_LIGHT = ("#0072B2", "#D55E00", "#00875F", "#B0578A", "#B57C00", "#3E9BD0")
ON_DARK = ("#56B4E9", "#F0A030", "#2FC79B", "#E39CC3", "#F0E442", "#A8D8F5")
DASHES: tuple[LineStyleType, ...] = (
    *((0, (6, 2, 1, 2)), (0, (4, 2)), (0, (6, 2, 1, 2, 1, 2))),
    *((0, (9, 2)), (0, (2, 1.5)), (0, (1, 1))),
)
# One for each named feature. The markers' own colours aren't among them.
FEATURE_COLORS = (
    *("#0072B2", "#00875F", "#B0578A", "#B57C00", "#332288"),
    *("#882255", "#3E9BD0", "#6F8417", "#8A3FD0", "#7A4A1F"),
    *("#14989B", "#D6336C", "#1E5A2A", "#6F6FE8", "#948455"),
    *("#0B4F5C", "#C026B5", "#4FA02A", "#C96A60", "#5B6F99"),
)
FEATURE_DASHES: tuple[LineStyleType, ...] = ("-", (0, (4, 1.2)), (0, (1.5, 1)), (0, (5, 1, 1, 1)))
SHAPES = "os^vPX"


def check_style(style: Style | None) -> Style:
    """Refuse parts that don't exist."""
    if not isinstance(style, Mapping | None):
        raise TypeError(f"style={style!r}. Pass a dict such as {{'bars': {{'color': 'black'}}}}.")
    check_spelling(style or {}, PARTS, "part")
    for part, setting in (style or {}).items():
        if not isinstance(setting, Mapping | bool):
            raise TypeError(
                f"style[{part!r}] is {setting!r}. Pass a dict of matplotlib properties, or False."
            )
    return style or {}
