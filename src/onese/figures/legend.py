"""The legend, for the parts that no label names."""

from onese.figures import text
from onese.figures.panel import Panel


def draw_legend(panel: Panel) -> None:
    """Draw the panel's legend entries, if it has any."""
    if not panel.legend_entries:
        return
    font = panel.font.copy()
    font.set_size(0.9 * font.get_size_in_points())
    em = font.get_size_in_points()
    # Values of one parameter are listed under its name.
    subjects = {key.rpartition(" = ")[0] for key in panel.legend_entries}
    title = subjects.pop() if len(subjects) == 1 and " = " not in min(subjects) else ""
    room = 0.8 * panel.width - 4 * em
    names = [
        text.shorten(key.removeprefix(f"{title} = "), room, font) for key in panel.legend_entries
    ]
    widest = max(text.width(name, font) for name in names) + 4 * em
    crowded = len(names) * 1.5 * em > panel.height / 3
    legend = panel.ax.legend(
        list(panel.legend_entries.values()),
        ["key"] * len(names),  # matplotlib would drop a name that starts with an underscore
        ncols=max(1, min(int(0.85 * panel.width / widest), 3)) if crowded else 1,
        prop=font,
        loc=(0, 0),
        **{"borderpad": 0.4, "labelspacing": 0.3, "columnspacing": 1},
        **{"handlelength": 2.4, "handletextpad": 0.5, "labelcolor": [panel.ink] * len(names)},
        **{
            "frameon": True,
            "facecolor": panel.paper,
            "edgecolor": panel.faint(0.2),
            "framealpha": 1,
        },
    )
    legend.set_title(text.shorten(title, room, font), font)
    legend.get_title().set(color=panel.ink, **text.PLAIN)
    legend.get_frame().set(boxstyle="square,pad=0", linewidth=0.6)
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set(text=name, **text.PLAIN)
    panel.layout.floating.append(panel.add("legend", legend))
