"""The blocks that the page is built of."""

from collections.abc import Mapping, Sequence

from nsl_ros.views.report.drawing import PANEL_WIDTH, Key, Panel, as_svg, side_by_side
from nsl_ros.views.report.markup import Markup, tag

NONE = "–"


def section(title: str, note: str, *content: str) -> Markup:
    return tag("section", tag("h2", title), tag("p", note) if note else "", *content)


def notice(words: str) -> Markup:
    return tag("p", words, class_="notice")


def card(tone: str, headline: str, *content: str) -> Markup:
    """The answer at the top of a page. `tone` is a class that colours it."""
    return tag("section", tag("h2", headline), *content, class_=f"answer {tone}")


def facts(values: Mapping[str, str]) -> Markup:
    return tag("dl", *(tag("div", tag("dt", name), tag("dd", x)) for name, x in values.items()))


def plots(panels: Sequence[Panel], height: float) -> Markup:
    """Each panel is a picture of its own, so that they can wrap on a narrow screen."""
    columns = 2 if len(panels) in (1, 2, 4) else 3
    pictures, key = [], Key()
    for panel in panels:
        figure, own = side_by_side([panel], PANEL_WIDTH * (1.2 if columns == 2 else 1), height)
        pictures.append(tag("div", Markup(as_svg(figure)), class_="plot"))
        key |= own
    return Markup(legend(key) + tag("div", *pictures, class_=f"plots of-{columns}"))


def legend(key: Key) -> Markup:
    entries = (
        tag("li", tag("span", class_=mark, style=f"color:{colour}"), name)
        for name, (colour, mark) in key.items()
    )
    return tag("ul", *entries, class_="key") if key else Markup()


def tabs(pages: Mapping[str, Sequence[str]], chosen: int = 0) -> Markup:
    """Show one of several pages, with a button for each."""
    buttons = [
        tag("button", name, role="tab", aria_selected=str(i == chosen).lower())
        for i, name in enumerate(pages)
    ]
    panes = [
        tag("div", *content, role="tabpanel", **({} if i == chosen else {"hidden": ""}))
        for i, content in enumerate(pages.values())
    ]
    return tag("div", tag("div", *buttons, role="tablist"), *panes, class_="tabs")
