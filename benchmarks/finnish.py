"""A made-up Finnish corpus, in which case endings and compounds attach to names. Its templates are model-written.

The names of each split are new, so a score shows whether edges inside words are found in words never seen.
"""

import random
import re

from hf_wordpair.modeling.records import Record

_TEMPLATES = (
    "{Person} muutti {Place}stA viime vuonna.",
    "{Person}n veli asuu nykyään {Place}ssA.",
    "{Org}n pääkonttori sijaitsee {Place}llA.",
    "Soitin eilen {Person}lle ja kerroin uutiset.",
    "{Person} työskentelee {Org}llA insinöörinä.",
    "{Org} osti tehtaan {Place}stA keväällä.",
    "Sain kirjeen {Person}ltA, joka käy usein {Place}ssA.",
    "{Org}n johtaja {Person} kiitti työntekijöitä.",
    "Juna lähtee {Place}ltA kello kahdeksan.",
    "{Person}kin haki töihin {Org}lle.",
    "{Place}matka peruttiin, koska {Person}llA oli kiire.",
    "Uusi {Org}sopimus allekirjoitettiin {Place}n kaupungintalolla.",
    "Lehti kirjoitti {Org}stA ja sen perustajasta {Person}stA.",
    "Kokous pidetään huomenna koulussa.",
    "Kaupungista ei löytynyt asuntoa opiskelijalle.",
    "Talossa asuu perhe, jonka lapsilla on koira.",
)
_SYLLABLES = [consonant + vowel for consonant in "hjklmnprstv" for vowel in "aeiouäy"]
_ENDINGS = {
    "Person": ("la", "mo", "ri", "na", "kko"),
    "Place": ("la", "mäki", "koski", "niemi", "va", "o"),
    "Org": ("tekki", "va", "ra", "ko", "ma"),
}


def _name(label: str, generator: random.Random) -> str:
    def word(ending: str) -> str:
        return "".join([*generator.choices(_SYLLABLES, k=generator.randint(1, 2)), ending]).capitalize()

    last = word(generator.choice(_ENDINGS[label]))
    return f"{word(generator.choice(_SYLLABLES))} {last}" if label == "Person" and generator.random() < 0.7 else last


def generate(count: int, seed: int, avoid: frozenset[str] = frozenset()) -> list[Record]:
    generator = random.Random(seed)
    records = []
    for _ in range(count):
        record: Record = {"text": "", "entities": [], "relations": []}
        name = ""
        for index, part in enumerate(re.split(r"[{}]", generator.choice(_TEMPLATES))):
            if index % 2:
                while (name := _name(part, generator)) in avoid:
                    pass
                start = len(record["text"])
                record["entities"].append({"start": start, "end": start + len(name), "label": part, "text": name})
            vowel = "a" if re.search("[aou]", name.lower().rpartition(" ")[2]) else "ä"  # vowel harmony
            record["text"] += name if index % 2 else part.replace("A", vowel)
        records.append(record)
    return records
