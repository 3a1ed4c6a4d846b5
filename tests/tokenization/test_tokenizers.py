import pytest
from tiny import RECORDS, wordpiece_tokenizer
from tokenizers import ByteLevelBPETokenizer, SentencePieceUnigramTokenizer, Tokenizer
from transformers import DataCollatorWithPadding, TokenizersBackend

from hf_wordpair import MRCI2DPTokenizer, WordPairTokenizer

LABELS = {"entity_labels": ["Org", "Place"], "relation_labels": ["based_in"]}


@pytest.fixture(scope="module", params=["wordpiece", "byte-level", "sentencepiece"])
def tokenizer(request):
    if request.param == "wordpiece":
        return WordPairTokenizer.from_encoder(wordpiece_tokenizer(), **LABELS)
    special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    options = {"special_tokens": list(special.values()), "show_progress": False, "vocab_size": 300}
    backend = ByteLevelBPETokenizer() if request.param == "byte-level" else SentencePieceUnigramTokenizer()
    unknown = {} if request.param == "byte-level" else {"unk_token": "[UNK]"}
    backend.train_from_iterator([record["text"] for record in RECORDS], **options, **unknown)
    backend.enable_truncation(4)
    backend.enable_padding(length=128)
    base = TokenizersBackend(tokenizer_object=Tokenizer.from_str(backend.to_str()), **special)
    return WordPairTokenizer.from_encoder(base, **LABELS)


def test_offsets_ignore_the_vocabulary_and_extra_spaces(tokenizer):
    offsets = tokenizer("We saw  Zentrix Labs.", return_offsets_mapping=True)["offset_mapping"]
    assert (offsets[2][0], offsets[3][1]) == (8, 20)


def test_raw_and_already_split_text_give_the_same_tokens(tokenizer):
    assert tokenizer("Zentrix, of Oslo, grew.") == tokenizer("Zentrix , of Oslo , grew .")


def test_only_in_split_text_does_a_stop_left_on_a_word_differ_from_one_set_apart(tokenizer):
    assert tokenizer("Zentrix , of Oslo.") == tokenizer("Zentrix , of Oslo .")
    tokenizer = WordPairTokenizer.from_encoder(tokenizer, text_rules={"doubles_bound_stops": True})
    assert tokenizer("Zentrix , of Oslo.") != tokenizer("Zentrix , of Oslo .")
    assert tokenizer("Zentrix , of the U.S.") == tokenizer("Zentrix, of the U.S.")
    assert tokenizer("Zentrix, Quill , and Oslo.") == tokenizer("Zentrix, Quill, and Oslo.")


def test_a_special_token_in_the_text_stays_text(tokenizer):
    assert tokenizer("Type [SEP] at Zentrix")["input_ids"].count(tokenizer.sep_token_id) == 1


def test_every_word_has_a_token(tokenizer):
    assert set(tokenizer("Zentrix \u0301 \ufffd 🚀 Oslo")["word_index"]) == {-1, 0, 1, 2, 3, 4}


def test_a_reloaded_tokenizer_gives_the_same_tokens(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    reloaded, text = WordPairTokenizer.from_pretrained(tmp_path), "Zéntrix of Ｏslo, Norvia"
    assert reloaded(text) == tokenizer(text)
    assert (reloaded.entity_labels, reloaded.window_shape) == (tokenizer.entity_labels, tokenizer.window_shape)


def test_stock_padding_pads_the_word_index_too(tokenizer):
    texts = ["Oslo", "Zentrix is in Oslo."]
    batch = DataCollatorWithPadding(tokenizer)([tokenizer(text) for text in texts])
    assert batch["word_index"].tolist() == tokenizer(texts, padding=True)["word_index"]
    assert batch["word_index"][0, -1] == -1


def test_a_long_text_is_cut_only_on_request(tokenizer):
    with pytest.raises(ValueError, match="Use the pipeline"):
        tokenizer("Oslo " * 600)
    assert len(tokenizer("Oslo " * 600, truncation=True, max_length=20)["input_ids"]) <= 20


def test_a_label_is_described_by_its_name_unless_the_user_says_more():
    tokenizer = WordPairTokenizer.from_encoder(wordpiece_tokenizer(), descriptions={"PER": "a person"})
    assert [tokenizer.describe(label) for label in ("OrgBased_In", "USED-FOR", "DNAProbe", "PER", "→")] == [
        *("org based in", "used for", "dna probe", "a person", "→")
    ]


@pytest.mark.parametrize(("kind", "settings"), [(WordPairTokenizer, {"table": "single"}), (MRCI2DPTokenizer, {})])
def test_labels_that_leave_no_room_for_text_are_named_as_the_cause(kind, settings):
    labels = [f"L{n}" for n in range(200)]
    with pytest.raises(ValueError, match="200 labels leave no room for text"):
        kind.from_encoder(wordpiece_tokenizer(), entity_labels=labels, model_max_length=190, **settings)


@pytest.mark.parametrize(
    ("one_pass", "rows"),
    [
        (True, ["[CLS] Zen ##trix [SEP] Lima [SEP] Oslo grew [SEP]"]),
        (False, ["[CLS] Zen ##trix [SEP] Oslo grew [SEP]", "[CLS] Lima [SEP] Oslo grew [SEP]"]),
    ],
)
def test_queries_come_before_the_text(one_pass, rows):
    queries = {"Org": "Zentrix", "Place": "Lima"}
    tokenizer = MRCI2DPTokenizer.from_encoder(
        wordpiece_tokenizer(), entity_labels=list(queries), descriptions=queries, one_pass=one_pass
    )
    encoding = tokenizer(["Oslo grew"])
    assert [" ".join(tokenizer.convert_ids_to_tokens(ids)) for ids in encoding["input_ids"]] == rows
    assert encoding["query_index"][0][:4] == [-1, 0, 0, -1]


@pytest.mark.parametrize("word", ["Oslossa", "Zentrixin", "Lima", "Ｏslo\u0301ssa", "부산에", "x" * 64, "\u0301", "🚀"])
def test_the_parts_of_a_word_cover_it_and_each_has_a_token(tokenizer, word):
    cutting = WordPairTokenizer.from_encoder(tokenizer, text_rules={"suffixes": ["ssa", "in", "에"]}, **LABELS)
    encoding = cutting(word, return_offsets_mapping=True)
    parts = [word[start:end] for start, end in encoding["offset_mapping"]]
    assert "".join(parts) == word and set(encoding["word_index"]) == {-1, *range(len(parts))}
    for ending in ("ssa", "in", "에"):
        assert not word.endswith(ending) or len(word) - len(ending) in [
            start for start, _ in encoding["offset_mapping"]
        ]
    assert word != "Lima" or encoding["input_ids"] == tokenizer(word)["input_ids"]
