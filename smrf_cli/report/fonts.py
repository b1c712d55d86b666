"""Finding fonts for the scripts that matplotlib's own lacks, such as Chinese."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from smrf_cli.notices import notify


def families_for(texts: Iterable[str]) -> list[str]:
    """The families to fall back on, among those installed, for what the present font cannot write."""
    from matplotlib.font_manager import FontProperties, findfont

    written = {ord(character) for text in texts for character in text if character.isprintable()}
    return _covering(frozenset(written - _characters(findfont(FontProperties()))))


@cache
def _covering(wanted: frozenset[int]) -> list[str]:
    if not wanted:
        return []
    from matplotlib.font_manager import findSystemFonts, fontManager, get_font

    families = []
    # matplotlib's own list of fonts is from its first run, so it would miss one installed on our advice.
    for path in sorted(findSystemFonts(), key=lambda path: ("Sans" not in path, "Bold" in path, path)):
        with suppress(OSError, RuntimeError, NotImplementedError):  # a font that FreeType cannot scale
            if found := wanted & _characters(path):
                fontManager.addfont(path)
                families.append(get_font(path).family_name)
                wanted -= found
        if not wanted:
            return families
    notify(
        f"No installed font has the character '{chr(min(wanted))}', so pictures show a box in its place. "
        "Install one that does, such as Noto Sans for that script, and run `smrf report`."
    )
    return families


def _characters(path: str) -> set[int]:
    from matplotlib.font_manager import get_font

    return set(get_font(path).get_charmap())
