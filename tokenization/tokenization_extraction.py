"""What both tokenizers share: words, their tokens, windows and padding."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any, Self

import numpy as np
import regex
import torch
from tokenizers import Tokenizer
from transformers import AutoTokenizer, BatchEncoding, TokenizersBackend

from .splitting import SplitText, TextRules
from .windows import Window, WindowShape, plan_windows
from .word_parts import WordPart, cut_word
from .words import split_words

MAX_TEXT_CHARACTERS = 20_000_000
# A word is represented by its first tokens only, so that any word fits in any window.
MAX_WORD_PIECES = 32
# Encoders with relative positions state no limit, or one far beyond what a window needs.
MAX_INPUT_TOKENS = 2048
# Where words are cut into parts, each part is a row of the table, so a window holds only so many for each of its words.
PARTS_PER_WORD = 3

_SPECIAL_TOKENS = ("cls_token", "sep_token", "pad_token", "unk_token", "mask_token", "bos_token", "eos_token")
_NAME_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+")

EncoderInput = dict[str, list[int]]


class ExtractionTokenizer(TokenizersBackend):
    """Wraps an encoder's tokenizer. A subclass lays a window's tokens out as its model expects, in `build_rows`.

    Args:
        entity_labels, relation_labels: the labels, in the order of the model's config.
        descriptions: a few plain words for any label whose name does not say what it means.
        window, text_rules: the fields of a `WindowShape` and of `TextRules`.
    """

    model_input_names = ["input_ids", "attention_mask", "word_index"]  # noqa: RUF012

    def __init__(
        self,
        entity_labels: Sequence[str] = (),
        relation_labels: Sequence[str] = (),
        descriptions: Mapping[str, str] | None = None,
        window: Mapping[str, Any] | None = None,
        text_rules: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.entity_labels = list(entity_labels)
        self.relation_labels = list(relation_labels)
        self.descriptions = dict(descriptions or {})
        shape = {name: np.asarray(value).item() for name, value in (window or {}).items()}
        # Formats 1 to 3 knew no blocks. Where their gold crossed sentences, it may have crossed those too.
        self.window_shape = WindowShape(**{"across_blocks": shape.get("shared_sentences", 0) > 0, **shape})
        self.rules = TextRules(**text_rules or {})
        super().__init__(
            entity_labels=self.entity_labels,
            relation_labels=self.relation_labels,
            descriptions=self.descriptions,
            window=asdict(self.window_shape),
            text_rules=asdict(self.rules),
            **{**kwargs, "split_special_tokens": True, "padding_side": "right"},
        )
        # A copy of our own: the stock methods switch truncation and padding on and off in theirs.
        self._word_encoder = _plain_copy(self.backend_tokenizer)
        self._cls_id, self._sep_id, self._pad_id = self.cls_token_id, self.sep_token_id, self.pad_token_id
        self._unknown_id = self._pad_id if self.unk_token_id is None else self.unk_token_id

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        # The inherited method rebuilds a subclass's backend from its vocabulary, losing the normalizer.
        return TokenizersBackend.convert_to_native_format(**kwargs)

    @classmethod
    def from_encoder(cls, encoder: Any, **kwargs: Any) -> Self:
        """Wrap a tokenizer, or that of a pretrained encoder given by name or folder."""
        base = encoder
        if not hasattr(base, "backend_tokenizer"):
            base = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        special = {name: getattr(base, name) for name in _SPECIAL_TOKENS if getattr(base, name) is not None}
        if missing := [name for name in _SPECIAL_TOKENS[:3] if name not in special]:
            raise ValueError(
                f"This tokenizer has no {' or '.join(missing)}. Choose an encoder such as BERT or RoBERTa."
            )
        kwargs["model_max_length"] = min(base.model_max_length, kwargs.get("model_max_length", 512), MAX_INPUT_TOKENS)
        kwargs.setdefault("text_rules", {"doubles_bound_stops": False})
        tokenizer = cls(tokenizer_object=_plain_copy(base.backend_tokenizer), **special, **kwargs)
        if tokenizer.room < MAX_WORD_PIECES:
            raise ValueError(
                f"The {len(tokenizer.entity_labels) + len(tokenizer.relation_labels)} labels leave no room for text: "
                f"their markers or queries take {tokenizer.model_max_length - tokenizer.room} of the encoder's "
                f"{tokenizer.model_max_length} tokens. Use fewer labels, or an encoder that reads longer inputs."
            )
        return tokenizer

    def build_rows(self, pieces: Sequence[Sequence[int]]) -> list[EncoderInput]:
        """Return the encoder's input or inputs for one window, given each word's token ids."""
        raise NotImplementedError

    @property
    def room(self) -> int:
        """How many tokens of text one window can hold."""
        return self.model_max_length - max(len(row["input_ids"]) for row in self.build_rows([]))

    def describe(self, label: str) -> str:
        """Return the label's description, or else its name as plain words: `OrgBased_In` gives `org based in`."""
        return self.descriptions.get(label) or " ".join(_NAME_PART.findall(label)).lower() or label

    def encode_phrase(self, phrase: str) -> list[int]:
        """Return the token ids of a query or description, split into words as any text is."""
        words = [phrase[start:end] for start, end in split_words(phrase)]
        pieces = self._encode_words(words)
        return [piece for word in words for piece in pieces[word]] or [self._unknown_id]

    def split_windows(self, texts: Sequence[str], whole: bool = False) -> list[list[Window]]:
        """Return the windows of each text, of which one with no words has none; or with `whole`, one of any length."""
        splits = list(map(self._split, texts))
        distinct = {word for split in splits for word in split.words}
        room = self.room
        if self.rules.splits_words:
            parts, room = self._cut_words(distinct), min(room, PARTS_PER_WORD * self.window_shape.words)
            pieces = {word: [piece for part in each for piece in part.pieces] for word, each in parts.items()}
        else:
            parts, pieces = None, self._encode_words(distinct)

        def windows(split: SplitText) -> Iterator[Window]:
            ids = [pieces[word] for word in split.words]
            plan = [slice(None)] if whole else plan_windows(split.blocks, list(map(len, ids)), self.window_shape, room)
            for stretch in plan:
                window = Window(split.offsets[stretch], ids[stretch])
                yield window if parts is None else _in_parts(window, split.words[stretch], parts)

        return [list(windows(split)) for split in splits]

    def _split(self, text: str) -> SplitText:
        if len(text) > MAX_TEXT_CHARACTERS:
            raise ValueError(
                f"A text has {len(text):,} characters, over the limit of {MAX_TEXT_CHARACTERS:,}. Split it."
            )
        return self.rules.split(text)

    def _encode_words(self, words: Collection[str]) -> dict[str, list[int]]:
        # The space makes byte-level and SentencePiece vocabularies see the start of a word.
        encodings = self._word_encoder.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
        pieces = (encoding.ids[:MAX_WORD_PIECES] or [self._unknown_id] for encoding in encodings)
        return dict(zip(words, pieces, strict=True))

    def _cut_words(self, words: Collection[str]) -> dict[str, list[WordPart]]:
        encodings = self._word_encoder.encode_batch([f" {word}" for word in words], add_special_tokens=False)
        cut = {}
        for word, encoding in zip(words, encodings, strict=True):
            parts = cut_word(word, encoding, self.rules.inner_edges(word), self._word_encoder)
            parts = [part if part.pieces else part._replace(pieces=[self._unknown_id]) for part in parts]
            pieces = [piece for part in parts for piece in part.pieces]
            cut[word] = parts if len(pieces) <= MAX_WORD_PIECES else [WordPart(0, len(word), pieces[:MAX_WORD_PIECES])]
        return cut

    def collate(self, windows: Iterable[Sequence[Sequence[int]]]) -> dict[str, torch.Tensor]:
        """Return the model's padded inputs for several windows, each given as its words' token ids."""
        rows = [row for pieces in windows for row in self.build_rows(pieces)]
        length = max(len(row["input_ids"]) for row in rows)
        fills = {"input_ids": self._pad_id, "attention_mask": 0}
        inputs = {}
        for name in rows[0]:
            values = np.full((len(rows), length), fills.get(name, -1), dtype=np.int64)
            is_filled = np.arange(length) < np.array([len(row[name]) for row in rows])[:, None]
            values[is_filled] = np.fromiter(chain.from_iterable(row[name] for row in rows), np.int64)
            inputs[name] = torch.from_numpy(values)
        return inputs

    def __call__(
        self, text: str | Sequence[str], truncation: bool = False, max_length: int | None = None, **kwargs: Any
    ) -> BatchEncoding:
        """Encode short texts for a direct call of the model; `padding` and `return_tensors` work as usual.

        `word_index` gives the word of each token, or -1. With `return_offsets_mapping=True`, `offset_mapping`
        gives the characters of each word. The pipeline reads texts of any length.
        """
        with_offsets = kwargs.pop("return_offsets_mapping", False)
        room = self.room - max(self.model_max_length - (max_length or self.model_max_length), 0)
        rows, offsets = [], []
        for (window,) in self.split_windows([text] if isinstance(text, str) else text, whole=True):
            kept = int((np.cumsum([len(word) for word in window.pieces]) <= room).sum())
            if kept < len(window.pieces) and not truncation:
                raise ValueError(
                    f"A text of {len(window.pieces):,} words does not fit in {room} tokens. "
                    "Use the pipeline, which reads any length, or pass truncation=True to drop the rest."
                )
            rows += self.build_rows(window.pieces[:kept])
            offsets.append(window.offsets[:kept])
        unbatched = isinstance(text, str) and len(rows) == 1 and kwargs.get("return_tensors") is None
        kwargs.setdefault("padding", isinstance(text, str))
        if kwargs["padding"] == "max_length":
            kwargs["max_length"] = max_length
        encoding = BatchEncoding(dict(self.pad(rows[0] if unbatched else rows or {"input_ids": []}, **kwargs)))
        if with_offsets:
            encoding["offset_mapping"] = offsets[0] if unbatched else offsets
        return encoding

    def pad(self, encoded_inputs: Any, *args: Any, **kwargs: Any) -> BatchEncoding:
        """Pad as transformers does, always on the right, and fill up the indices that it does not know with -1."""
        if not isinstance(encoded_inputs, Mapping):
            encoded_inputs = {name: [row[name] for row in encoded_inputs] for name in encoded_inputs[0]}
        stock = {name: values for name, values in encoded_inputs.items() if name not in self.model_input_names[2:]}
        padded = super().pad(stock, *args, **{**kwargs, "padding_side": "right"})
        ids = padded["input_ids"]
        convert = ids.new_tensor if torch.is_tensor(ids) else np.array if isinstance(ids, np.ndarray) else list
        for name in sorted(encoded_inputs.keys() - stock.keys(), key=self.model_input_names.index):
            padded[name] = convert(_fill_up(encoded_inputs[name], ids))
        return padded

    def _frame(self, before: list[int], pieces: Sequence[Sequence[int]], after: list[int]) -> EncoderInput:
        """Lay out `[CLS] before text [SEP] after`."""
        input_ids = [self._cls_id, *before, *chain.from_iterable(pieces), self._sep_id, *after]
        words = [index for index, word in enumerate(pieces) for _ in word]
        return {
            "input_ids": input_ids,
            "attention_mask": [1] * len(input_ids),
            "word_index": [-1] * (1 + len(before)) + words + [-1] * (1 + len(after)),
        }


def _in_parts(window: Window, words: Sequence[str], parts: Mapping[str, Sequence[WordPart]]) -> Window:
    cut = Window([], [])
    for (start, end), pieces, word in zip(*window, words, strict=True):
        # A word with a mark inside it is not spelled as it stands in the text, and stays whole.
        for part in parts[word] if len(word) == end - start else [WordPart(0, end - start, pieces)]:
            cut.offsets.append((start + part.start, start + part.end))
            cut.pieces.append(part.pieces)
    return cut


def _fill_up(indices: Any, ids: Any) -> list[Any]:
    if len(ids) and not np.isscalar(ids[0]) and getattr(ids[0], "ndim", 1):
        return list(map(_fill_up, indices, ids))
    return [*map(int, indices), *[-1] * (len(ids) - len(indices))]


def _plain_copy(backend: Tokenizer) -> Tokenizer:
    copy = Tokenizer.from_str(backend.to_str())
    copy.no_truncation()
    copy.no_padding()
    return copy
