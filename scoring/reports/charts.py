"""Charts in one style, rendered as publication-quality SVG."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# From the Okabe-Ito palette, which stays distinct under every common kind of colour blindness.
COLOURS = {"divergence": "#0072B2", "alignment": "#009E73", "parsimony": "#D55E00"}
GREY = "#666666"

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={[*COLOURS.values(), '#CC79A7', '#E69F00', GREY]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8,
    "legend.frameon": False,
    "svg.hashsalt": "bisociate",  # Makes the element ids deterministic.
    "text.parse_math": False,  # Labels can contain user text, in which $ is a literal.
}


@dataclass(frozen=True)
class Chart:
    """A captioned chart. `draw` receives an empty figure; the default width suits a full page."""

    caption: str
    draw: Callable[[Figure], object]
    size_inches: tuple[float, float] = (7.0, 3.0)

    def render_svg(self) -> bytes:
        """Draw the chart, and return it as reproducible SVG."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        image = io.BytesIO()
        with rc_context(STYLE):
            figure = Figure(figsize=self.size_inches, layout="constrained")
            self.draw(figure)
            figure.savefig(image, format="svg", metadata={"Date": None})
        return image.getvalue()
