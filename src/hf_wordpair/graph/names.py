"""Which names in one document are short forms of another. In doubt they stay apart."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple
from unicodedata import normalize

import regex

from hf_wordpair.formats.characters import one_line

Words = tuple[str, ...]


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PERSON = re.compile(
    r"(?:^|[^a-z])(?:per|pers|peop|people|persons?|persona|personne|author|human|patient|ps)(?:$|[^a-z])"
)
_ORGANISATION = re.compile(r"org|compan|corp|firm|institut|business|^og$")
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:['’]\p{L}{2,})?|[^\s.,'’\"“”-]")
_POSSESSIVE = re.compile(r" ?['’]s?$")
_TITLES = _listed(
    "mr mrs ms miss mx dr prof professor sir dame lord lady president senator sen gov governor minister judge "
    "justice general gen colonel col captain capt rev herr frau mme"
)
_GENERATIONS = _listed("jr sr ii iii iv")
_LEGAL_FORMS = _listed(
    "inc incorporated corp corporation co company ltd limited llc llp lp plc gmbh ag kg se sa sas sarl spa srl nv "
    "bv ab as asa aps oy oyj pty pte kk"
)
# What a body drops from its name in running text. `University` is not here: what is left of that is a town.
_TRADES = _listed(
    "labs laboratories group holdings holding industries technologies technology systems software networks motors "
    "airlines airways bank partners capital pharmaceuticals pharma therapeutics energy media entertainment studios "
    "records freight logistics international enterprises brands communications electronics robotics works fc"
)
_SMALL_WORDS = _listed("of and for the in on de & der für")
# Up to so many letters, case tells names apart: CO and Co, US and us.
_CASED_LETTERS = 3


class Name(NamedTuple):
    label: str
    key: str


def spelling_of(text: str) -> str:
    return normalize("NFC", one_line(text))


def name_of(label: str, spelling: str) -> Name:
    is_formula = " " not in spelling and any(map(str.isdigit, spelling))
    return Name(label, spelling if len(spelling) <= _CASED_LETTERS or is_formula else spelling.casefold())


def _words(key: str) -> Words:
    plain = re.sub(r"(?<=\b\w)\.(?=\w\b)", "", _POSSESSIVE.sub("", key))  # S.A. is one word
    return tuple(_WORD.findall(plain.casefold()))


def _bare(name: Name, is_person: bool) -> Words:
    """Without an article, a person's title or a possessive."""
    words = _words(name.key)
    while words[1:] and (words[0] == "the" or (is_person and words[0] in _TITLES)):
        words = words[1:]
    return words


def _without_legal_form(words: Words) -> Words:
    while words[1:] and words[-1] in (*_LEGAL_FORMS, "&"):
        words = words[:-1]
    return words


def _short_forms(words: Words, label: str, is_person: bool) -> Iterator[tuple[Words, bool]]:
    """Yield each, and whether it is still a whole name, which other documents may share."""
    if is_person:
        own = words[:-1] if words[-1] in _GENERATIONS and words[2:] else words
        if "of" in own or not own[1:]:  # Mary of Guise is neither Mary nor Guise for certain
            return
        yield own, False
        yield own[:1], False
        for at in range(1, len(own)):
            yield own[at:], False
            yield own[at : at + 1], False
            yield (*(word[0] for word in own[:at]), *own[at:]), False
            yield (own[0], *own[at:]), False
            yield (own[0][0], *own[at:]), False
        return
    core = _without_legal_form(words) if _ORGANISATION.search(label.casefold()) or words[2:] else words
    yield core, True
    while _ORGANISATION.search(label.casefold()) and core[1:] and core[-1] in _TRADES:
        yield (core := core[:-1]), False


def _initials(words: Words) -> set[str]:
    spelled = (words, _without_legal_form(words), [word for word in words if word not in _SMALL_WORDS])
    return {"".join(word[0] for word in each) for each in spelled if each[1:]}


def is_defined_by(short: str, full: str) -> bool:
    """Tell whether what stands in brackets after a name is made of its letters, in order, from the first."""
    letters, source = [each for each in short.casefold() if each.isalnum()], full.casefold().removeprefix("the ")
    rest = iter(source)
    is_short = 2 <= len(letters) <= 10 and 2 * len(letters) <= len(source) and short != short.lower()
    return is_short and " " not in short and letters[0] == source[0] and all(letter in rest for letter in letters)


def join_names(
    spellings: Mapping[Name, str], defined: Iterable[tuple[Name, Name]] = ()
) -> dict[Name, tuple[Name, bool]]:
    """Return for each short form its one full name, and whether the short form is a whole name too.

    Args:
        spellings: each name of the document, as it is first written.
        defined: initials, each with the name that they stand in brackets after.
    """
    people = {name.label for name in spellings if _PERSON.search(name.label.casefold())}
    people |= {name.label for name in spellings if _words(name.key)[:1] in (("mr",), ("mrs",), ("ms",), ("dr",))}
    bare = {name: words for name in spellings if (words := _bare(name, name.label in people))}
    fits: defaultdict[tuple[str, Words], dict[Name, bool]] = defaultdict(dict)
    initials: defaultdict[tuple[str, str], dict[Name, bool]] = defaultdict(dict)
    alike: defaultdict[tuple[str, Words], list[Name]] = defaultdict(list)
    for name, words in bare.items():
        alike[name.label, words].append(name)
        for form, is_whole in _short_forms(words, name.label, name.label in people):
            if form != words:
                fits[name.label, form][name] = is_whole
        for letters in _initials(words) if name.label not in people else ():
            initials[name.label, letters][name] = False
    definitions: defaultdict[Name, dict[Name, bool]] = defaultdict(dict)
    for short, full in defined:
        definitions[short][full] = False

    joined: dict[Name, tuple[Name, bool]] = {}
    for name in sorted(bare, key=lambda name: (-len(bare[name]), -len("".join(bare[name])), len(name.key), name.key)):
        words, same = bare[name], alike[name.label, bare[name]]
        if _are_different(same):
            continue
        is_capitals = len(words) == 1 and _POSSESSIVE.sub("", spellings[name]).removeprefix("the ").isupper()
        candidates = (
            definitions[name] or fits[name.label, words] or (initials[name.label, words[0]] if is_capitals else {})
        )
        roots = {joined.get(full, (full,))[0] for full in candidates}
        plainest = min(same, key=lambda each: (len(each.key), each.key))
        if plainest != name:
            root, is_whole = joined.get(plainest, (plainest, len(words) > 1 or name.label not in people))
            joined[name] = root, is_whole
        elif len(roots) == 1 and name not in roots:
            joined[name] = (
                roots.pop(),
                all(is_whole and joined.get(full, (0, True))[1] for full, is_whole in candidates.items()),
            )
    return joined


def _are_different(same: Collection[Name]) -> bool:
    """Mr Voss and Mrs Voss are two people, and CO and Co two substances."""
    firsts = {_words(name.key)[0] for name in same}
    return ("mr" in firsts and bool(firsts & {"mrs", "ms", "miss"})) or len(
        {name.key.casefold() for name in same}
    ) < len(same)
