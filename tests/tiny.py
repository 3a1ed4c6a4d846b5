"""A few model-labelled sentences, and encoders small enough to learn them in seconds."""

import re
import string

import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoConfig, AutoModel, TokenizersBackend, set_seed

import hf_wordpair
from hf_wordpair.tokenization.words import split_words

SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}


def record(text, *relations):
    """Build a record from `[Mara Voss|Person]` markup, which may nest, and (head, label, tail) by entity order."""
    plain, opened, entities = "", [], []
    for part in re.split(r"(\[|\|[\w+]+\])", text):
        if part == "[":
            opened.append(len(plain))
        elif part.startswith("|"):
            start = opened.pop()
            for label in part[1:-1].split("+"):
                entities.append({"start": start, "end": len(plain), "label": label, "text": plain[start:]})
        else:
            plain += part
    entities.sort(key=lambda entity: (entity["start"], entity["end"], entity["label"]))
    relations = [{"head": head, "tail": tail, "label": label} for head, label, tail in relations]
    return {"text": plain, "entities": entities, "relations": relations}


def found(record):
    """A record's entities and relations, by text and without scores."""
    texts = [entity["text"] for entity in record["entities"]]
    return (
        sorted((entity["text"], entity["label"]) for entity in record["entities"]),
        sorted((texts[each["head"]], each["label"], texts[each["tail"]]) for each in record["relations"]),
    )


def nearly(records):
    """The records, equal to any whose scores differ only by float32 rounding."""
    return [
        {
            **record,
            **{
                part: [{**each, "score": pytest.approx(each["score"], abs=1e-5)} for each in record[part]]
                for part in ("entities", "relations")
            },
        }
        for record in records
    ]


PEOPLE = ["Mara Voss", "Idris Kane", "Lena Okoro", "Tomas"]
COMPANIES = ["Norvia Labs", "Zentrix", "Halden Works", "Quill"]
PLACES = ["Oslo", "Port Ebben", "Lima"]
RECORDS = [
    *(record(f"[{who}|Person] runs [{what}|Org].", (0, "works_for", 1)) for who in PEOPLE for what in COMPANIES[:2]),
    *(record(f"[{what}|Org] hired [{who}|Person].", (1, "works_for", 0)) for who in PEOPLE for what in COMPANIES[2:]),
    *(record(f"[{what}|Org] is in [{at}|Place].", (0, "based_in", 1)) for what in COMPANIES for at in PLACES[:2]),
    *(record(f"[{who}|Person] visited [{at}|Place].") for who, at in zip(PEOPLE, PLACES, strict=False)),
    *(record(f"The [[{at}|Place] Trust|Org] grew.") for at in PLACES),
    record("It rained."),
    record("Nothing happened today."),
]


def wordpiece_tokenizer():
    words = sorted({each["text"][start:end] for each in RECORDS for start, end in split_words(each["text"])})
    words.remove("Zentrix")  # one name of several tokens
    characters = string.ascii_letters + string.digits + string.punctuation + "青川公司位于上海在"
    tokens = dict.fromkeys([*SPECIAL.values(), *words, "Zen", "##trix", *characters, *(f"##{c}" for c in characters)])
    backend = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=True)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return TokenizersBackend(tokenizer_object=backend, **SPECIAL)


def save_encoder(folder, model_type="bert", seed=0, **settings):
    set_seed(seed)
    tokenizer = wordpiece_tokenizer()
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    ids = {"vocab_size": len(tokenizer), "pad_token_id": 0, "max_position_embeddings": 192}
    AutoModel.from_config(AutoConfig.for_model(model_type, **{**sizes, **ids, **settings})).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def reworded(records):
    """None of the given texts, yet the same to the tiny tokenizer, which strips accents."""
    accents = str.maketrans("aeiou", "áéíóú")
    return [
        {
            **each,
            "text": each["text"].translate(accents),
            "entities": [{**entity, "text": entity["text"].translate(accents)} for entity in each["entities"]],
        }
        for each in records
    ]


def make_trainer(encoder, folder, records=RECORDS, validation=None, arguments=(), **settings):
    set_seed(0)
    if settings.get("architecture") != "mrc":
        has_units = settings.get("depth", settings.get("table", "shared") != "shared")
        settings = {**({"biaffine_size": 16} if has_units else {}), "table_size": 16, **settings}
    model, tokenizer = hf_wordpair.build(encoder, records, **settings)
    defaults = {"max_steps": 300, "learning_rate": 4e-3, "eval_steps": 1000, "save_strategy": "no", "bf16": False}
    args = hf_wordpair.ExtractionArguments(str(folder), use_cpu=True, **{**defaults, **dict(arguments)})
    return hf_wordpair.ExtractionTrainer(
        model, args, processing_class=tokenizer, train_dataset=records, eval_dataset=validation or reworded(records)
    )


def train(encoder, folder, *args, **kwargs):
    trainer = make_trainer(encoder, folder, *args, **kwargs)
    trainer.train()
    trainer.save_model()
    return folder
