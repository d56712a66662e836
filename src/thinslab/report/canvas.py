"""What the plots share: colours, an Axes to draw on, and labels that stay text."""

from collections.abc import Sequence

from matplotlib.axes import Axes

STRONG, FAINT, WARNING, GUIDE = "#1f6f8b", "#9fb4bd", "#c8552b", "#6b7280"
_LONGEST_LABEL = 26


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(name: object, longest: int = _LONGEST_LABEL) -> str:
    """A user's text, cut in the middle if long, with nothing that matplotlib would read as a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return text.replace("$", r"\$")


def label_rows(ax: Axes, names: Sequence[object]) -> None:
    """Name the rows at y = 0, 1, …, from the top down."""
    ax.set_yticks(range(len(names)), [plain(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.9)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
