"""Where in a text a name stands, for formats that give no offsets."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

import regex

from hf_wordpair.tokenization.words import split_words

Place = tuple[int, int]

AMBIGUOUS_RELATIONS = "kept: relations of an ambiguous name, between the nearest two places"


def find_names(text: str, names: Sequence[str]) -> dict[str, list[Place]]:
    """Return where each name stands as whole words, or failing that inside words, or in another case or spacing.

    A place inside a longer name counts only if the name has no other.
    """
    words = split_words(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}

    def whole(places: list[Place]) -> list[Place]:
        return [(start, end) for start, end in places if start in starts and end in ends]

    starts_of: defaultdict[str, list[int]] = defaultdict(list)
    for start, end in words:
        starts_of[text[start:end]].append(start)
    found = {}
    for name in names:
        bare = name.strip()
        parts = [bare[start:end] for start, end in split_words(bare)]
        candidates = starts_of.get(parts[0], ()) if parts else ()
        places = whole([(start, start + len(bare)) for start in candidates if text.startswith(bare, start)])
        if parts and not places:
            loose = regex.finditer(r"\s*".join(map(regex.escape, parts)), text, regex.IGNORECASE)
            matches = [match.span() for match in loose]
            inner = [at for at in matches if text[slice(*at)] == bare and (at[0] in starts or not bare.isascii())]
            places = whole(matches) or inner
        found[name] = places
    inside, reach = set(), -1
    for start, end in sorted({at for places in found.values() for at in places}, key=lambda at: (at[0], -at[1])):
        if end <= reach:
            inside.add((start, end))
        reach = max(reach, end)
    return {name: [at for at in places if at not in inside] or places for name, places in found.items()}


def nearest_pair(heads: Sequence[Place], tails: Sequence[Place]) -> tuple[Place, Place] | None:
    """Return the two places with least text between them, and two different ones if there are. `tails` is sorted."""
    pairs = []
    for head in heads:
        at = bisect_left(tails, head)
        pairs += [(head, tail) for tail in tails[max(at - 1, 0) : at + 2]]
    return min(pairs, key=lambda pair: (pair[0] == pair[1], max(pair)[0] - min(pair)[1]), default=None)
