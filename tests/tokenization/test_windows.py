import random
from itertools import combinations

import pytest

from hf_wordpair.tokenization.splitting import TextRules
from hf_wordpair.tokenization.windows import WindowShape, plan_windows
from hf_wordpair.tokenization.words import split_words


def words_of(text):
    return [text[start:end] for start, end in split_words(text)]


def sentences_of(text):
    words, _, blocks = TextRules().split(text)
    return [text[words[each[0]][0] : words[each[-1]][1]] for block in blocks for each in block]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Zentrix-owned, of Oslo.", ["Zentrix", "-", "owned", ",", "of", "Oslo", "."]),
        ("Zentrix \u200b bought", ["Zentrix", "bought"]),
        ("Café在上海", ["Café", "在", "上", "海"]),
        ("Cafe\u0301 Zen\u00adtrix", ["Cafe\u0301", "Zen\u00adtrix"]),
        ("x" * 130, ["x" * 64, "x" * 64, "xx"]),
    ],
)
def test_words_are_runs_of_letters_or_single_symbols(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize(
    "middle",
    [
        "E. coli",
        "E. Coli",
        "Kane et al. Found",
        "Fig. 2",
        "U.S. Navy",
        "Dr. Okoro",
        "Fig . 2",
        "3 . 5",
        "No. 7",
        "a\nB",
    ],
)
def test_an_abbreviation_or_a_line_break_does_not_end_a_sentence(middle):
    assert len(sentences_of(f"Zentrix saw {middle} in Oslo.")) == 1


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Who knew?", '"Nobody."', "(Nobody at all.)", "3 did."],
        ["it rained .", "nobody knew ."],
        ["It was Tomas's.", "He didn't.", "It ran at 800 °C.", "Fine."],
        ["She runs Norvia Inc.", "The firm is in the U.S.", "It grew."],
        ["下雨了。", "青川公司位于上海。"],
    ],
)
def test_sentences_end_at_stops(sentences):
    assert sentences_of(" ".join(sentences)) == sentences


def test_a_blank_line_ends_a_heading():
    assert sentences_of("Results\r\n\r\nthe cell ran") == ["Results", "the cell ran"]


@pytest.mark.parametrize("seed", range(200))
def test_windows_fit_cover_every_word_and_hold_neighbouring_sentences(seed):
    generator = random.Random(seed)
    text = " ".join("Word " * generator.choice([1, 2, 5, 9, 60]) + "ends." for _ in range(generator.randint(0, 12)))
    words, _, blocks = TextRules().split(text)
    counts = [generator.choice([1, 1, 2, 32]) for _ in words]
    shared = generator.randint(0, 2)
    shape, room = (
        WindowShape(generator.randint(8, 40), shared + generator.randint(1, 3), shared),
        generator.randint(32, 200),
    )
    windows = list(plan_windows(blocks, counts, shape, room))

    def fits(start, stop):
        return stop - start <= shape.words and sum(counts[start:stop]) <= room

    assert all(fits(window.start, window.stop) for window in windows)
    assert {index for window in windows for index in range(window.start, window.stop)} == set(range(len(words)))
    assert all(one.start < other.start and one.stop < other.stop for one, other in combinations(windows, 2))
    sentences = [each for block in blocks for each in block]
    for first, last in zip(sentences, sentences[shared:], strict=False):
        if fits(first.start, last.stop):
            assert any(window.start <= first.start and last.stop <= window.stop for window in windows)
