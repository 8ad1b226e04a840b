"""What the name of a column says."""

import re
from collections.abc import Iterable
from itertools import chain, count

# The long forms count inside a word too, so they cover latitudine and decimallatitude.
_LATITUDE = re.compile(r"\blat\b|latitud|breitengrad")
_LONGITUDE = re.compile(r"\b(lon|lng|long)\b|longitud|l(ä|ae)ngengrad")
_WORD_BREAK = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|(?<=lat)(?=lon|lng)|(?<=lon|lng)(?=lat)")
_AXIS = re.compile(r"#?\s*([xyz])\s*([(\[].*)?")


def key(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(name.casefold().split())


def geographic_order(name: str) -> list[str]:
    """Which of "latitude" and "longitude" a name says, in the order that it says them."""
    words = _WORD_BREAK.sub(" ", key(_WORD_BREAK.sub(" ", name)))
    matches = {"latitude": _LATITUDE.search(words), "longitude": _LONGITUDE.search(words)}
    starts = {axis: match.start() for axis, match in matches.items() if match}
    return sorted(starts, key=starts.__getitem__)


def cartesian_axis(name: str) -> str | None:
    """The letter of a column called x, y or z, with or without a unit in brackets."""
    match = _AXIS.fullmatch(key(name))
    return match[1] if match else None


def name_columns(header: Iterable[object]) -> list[str]:
    """A header's names, with column_1, column_2... where it gives none."""
    return [str(cell).strip() or f"column_{number}" for number, cell in enumerate(header, 1)]


def unique_names(names: Iterable[str]) -> list[str]:
    """Each name, or else the first of name_2, name_3... that no earlier one has taken."""
    unique: dict[str, str] = {}
    for name in names:
        candidates = chain([name], (f"{name}_{number}" for number in count(2)))
        free = next(candidate for candidate in candidates if key(candidate) not in unique)
        unique[key(free)] = free
    return list(unique.values())
