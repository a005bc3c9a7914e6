"""The words of words.toml, and how text is compared with them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

_GROUPS = tomllib.loads(files("dga_platform.intake").joinpath("words.toml").read_text(encoding="utf-8"))
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-z])")
_CHINESE = re.compile("[\u4e00-\u9fff]")


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def plain(text: str) -> str:
    """Text without the differences that people don't mean: case, accents, width, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unaccented(text).casefold())


def aliases(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(","))


def words(section: str, group: str) -> tuple[str, ...]:
    """A group's words in every language, in the order written."""
    lists = _GROUPS[section].get(group, {})
    return tuple(word for each in ([lists] if isinstance(lists, str) else lists.values()) for word in aliases(each))


@cache
def _plain_words(section: str, group: str) -> frozenset[str]:
    return frozenset(map(plain, words(section, group)))


def is_one_of(text: str, section: str, group: str) -> bool:
    return plain(text) in _plain_words(section, group)


def mentions(text: str, section: str, group: str) -> bool:
    """Whether the text, or a word of it, is in the group. Chinese has no spaces, so there any part counts."""
    known = _plain_words(section, group)
    if any(plain(word) in known for word in (text, *_WORD_BREAK.split(unaccented(text)))):
        return True
    return bool(_CHINESE.search(text)) and any(word in text for word in known if _CHINESE.match(word))
