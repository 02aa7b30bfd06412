"""Placing a segment's inline tags in its translation, by the word alignment and well nested."""

from collections import defaultdict
from collections.abc import Sequence

from ldpt.text.messages import Element


def tag_places(
    elements: Sequence[Element], sources: Sequence[Sequence[int]]
) -> dict[int, tuple[str, str]]:
    """The tags that stand before each target word, or at the end: before its blank, and after.

    `sources` has the source tokens of each target word. An element encloses the target words of its
    tokens, as far as its parent and its siblings leave room for that.
    """
    children: defaultdict[int | None, list[int]] = defaultdict(list)
    ancestors: list[int] = []
    for number, element in enumerate(elements):
        while ancestors and elements[ancestors[-1]].last < element.last:
            ancestors.pop()
        children[ancestors[-1] if ancestors else None].append(number)
        ancestors.append(number)

    def wanted(number: int, start: int, end: int) -> tuple[bool, bool, int, int, int]:
        opening, closing, first, last = elements[number]
        inside = [t for t in range(start, end) if any(first <= s < last for s in sources[t])]
        if not inside:  # it stays after the words that precede it in the source
            earlier = [t for t in range(start, end) if any(s < first for s in sources[t])]
            inside = [min(max(earlier, default=start - 1) + 1, max(end - 1, start))]
        low, high = inside[0] if opening else start, min(inside[-1] + 1, end) if closing else end
        return bool(opening), not closing, low, high, number

    tags: defaultdict[int, list[tuple[str, bool]]] = defaultdict(list)
    work: list[tuple[int | None, int, int, bool]] = [(None, 0, len(sources), True)]
    while work:  # depth first, so that the tags of one place come in the order of the text
        parent, start, end, is_entering = work.pop()
        if parent is not None:
            tag = elements[parent].opening if is_entering else elements[parent].closing
            tags[start if is_entering else end].append((tag, is_entering))
        if not is_entering:
            continue
        spans = sorted(wanted(number, start, end) for number in children[parent])
        placed = []
        for k, (_, _, low, high, number) in enumerate(spans):
            low = max(low, start)
            if k + 1 < len(spans):
                high = min(high, spans[k + 1][2])
            start = min(max(high, low + 1), end)
            placed.append((number, low, start, True))
        work += [(parent, 0, end, False), *reversed(placed)]

    places = {}
    for place, found in tags.items():
        closed = next((k for k, (_, opens) in enumerate(found) if opens), len(found))
        spelt = [tag for tag, _ in found]
        places[place] = "".join(spelt[:closed]), "".join(spelt[closed:])
    return places
