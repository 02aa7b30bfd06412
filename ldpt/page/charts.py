"""The report's charts, drawn to SVG here so that the page needs no script or network for them."""

from typing import Any

import altair as alt
import polars as pl
import vl_convert
from markupsafe import Markup

_ACCENT, _MUTED, _GRID = "#0f766e", "#6b7280", "#e5e7eb"
_SERIES = [_ACCENT, "#c2410c", "#4f46e5", "#9ca3af"]
_FONT = "Helvetica, Arial, sans-serif"


def by_iteration(history: pl.DataFrame, column: str, number_format: str) -> Markup:
    """One column of the EM history as a line."""
    y = alt.Y(f"{column}:Q", title=None, axis=alt.Axis(format=number_format, tickCount=4))
    chart = _chart(history.select("iteration", column), 200, 120).mark_line(
        color=_ACCENT, point={"color": _ACCENT}
    )
    return _svg(chart.encode(_iterations(), y.scale(zero=False)))


def translations(history: pl.DataFrame) -> Markup:
    """The result of `phrase_history`, with a line for each translation."""
    y = alt.Y("probability:Q", title=None).scale(domain=[0, 1]).axis(tickCount=4)
    colour = (
        alt.Color("translation:N", title=None)
        .scale(domain=history["translation"].unique(maintain_order=True).to_list(), range=_SERIES)
        .legend(orient="top", labelLimit=90, columnPadding=8)
    )
    return _svg(_chart(history, 280, 120).mark_line(point=True).encode(_iterations(), y, colour))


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
