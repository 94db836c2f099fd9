"""What an import or export could not carry over."""

WHOLE = "the whole"
"""Starts the entry for a row that is left out altogether."""


class LeftOut(dict[str, list[str]]):
    """Each thing, with the places where it was met."""

    def add(self, what: str, place: str | None = None) -> None:
        places = self.setdefault(what, [])
        if place and places[-1:] != [place]:
            places.append(place)
