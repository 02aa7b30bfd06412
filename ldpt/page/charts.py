"""The report's charts, drawn to SVG here so that the page needs no script or network for them."""

from typing import Any

import altair as alt
import polars as pl
import vl_convert
from markupsafe import Markup

_ACCENT, _MUTED, _GRID = "#0f766e", "#6b7280", "#e5e7eb"
_SERIES = [_ACCENT, "#c2410c", "#9ca3af"]
_FONT = "Helvetica, Arial, sans-serif"


def by_iteration(points: list[tuple[int, float]], percent: bool) -> Markup:
    """A figure of the EM history as a line."""
    curve = pl.DataFrame(points, ["iteration", "value"], orient="row")
    large = abs(points[0][1]) >= 1000
    axis = alt.Axis(format="~%" if percent else ".5~s" if large else "~f", tickCount=4)
    chart = _chart(curve, 190, 120).mark_line(color=_ACCENT, point={"color": _ACCENT})
    return _svg(
        chart.encode(_iterations(), alt.Y("value:Q", title=None, axis=axis).scale(zero=percent))
    )


def translations(history: pl.DataFrame, shown: list[str]) -> Markup:
    """From `phrase_history`: the translation that gained, the one that lost, and another."""
    y = alt.Y("probability:Q", title=None).scale(domain=[0, 1]).axis(tickCount=4)
    colour = (
        alt.Color("translation:N", title=None)
        .scale(domain=shown, range=_SERIES)
        .legend(orient="top", labelLimit=90, columnPadding=8)
    )
    chart = _chart(history.filter(pl.col("translation").is_in(shown)), 280, 120)
    return _svg(chart.mark_line(point=True).encode(_iterations(), y, colour))


def histogram(bins: pl.DataFrame, title: str) -> Markup:
    """Bars from `start` to `end`, as high as `pairs`."""
    chart = _chart(bins, 440, 150).mark_bar(color=_ACCENT)
    return _svg(
        chart.encode(
            alt.X("start:Q", title=title, bin="binned").scale(domain=[0, 1]).axis(tickCount=5),
            alt.X2("end"),
            alt.Y("pairs:Q", title="sentence pairs").axis(format="~s", tickCount=4),
        )
    )


def _iterations() -> alt.X:
    return alt.X("iteration:O", title="iteration").axis(labelAngle=0, labelOverlap=True)


def _chart(frame: pl.DataFrame, width: int, height: int) -> alt.Chart:
    return alt.Chart(frame, width=width, height=height)


def _svg(chart: Any) -> Markup:
    labels = {"labelColor": _MUTED, "labelFontSize": 11, "titleColor": _MUTED}
    lines = {"gridColor": _GRID, "domainColor": _GRID, "tickColor": _GRID}
    styled = (
        chart.configure(font=_FONT, background="transparent")
        .configure_view(stroke=None)
        .configure_axis(**labels, **lines, titleFontWeight="normal")
        .configure_legend(labelFontSize=12)
    )
    # Vega escapes every label.
    return Markup(vl_convert.vegalite_to_svg(styled.to_dict(validate=False), allowed_base_urls=[]))
