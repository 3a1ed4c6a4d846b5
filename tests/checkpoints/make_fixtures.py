"""Save the tiny checkpoints of a new format version. Those of earlier versions never change.

PYTHONPATH=tests python tests/checkpoints/make_fixtures.py
"""

import json
import shutil
import tempfile
from pathlib import Path

from tiny import RECORDS, save_encoder, train

import hf_wordpair
from hf_wordpair.modeling.configuration_extraction import FORMAT_VERSION

VARIANTS = {
    "wordpair": {},
    "wordpair-single": {"table": "single", "depth": 1},
    "mrc": {"architecture": "mrc"},
    "mrc-mean": {"architecture": "mrc", "span_terms": "mean"},
    "mrc-per-query": {"architecture": "mrc", "one_pass": False},
}
TEXTS = [
    "Mara Voss runs Zentrix.",
    "It rained. The Oslo Trust grew.\n\nQuill is in Port Ebben.",
    "Tomas , visited Lima.",
]

for name, settings in VARIANTS.items():
    folder = Path(__file__).parent / "fixtures" / f"format-{FORMAT_VERSION}" / name
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        encoder, arguments = save_encoder(Path(scratch, "encoder")), {"max_steps": 1000, "learning_rate": 3e-3}
        trained = train(encoder, Path(scratch, "model"), RECORDS, arguments=arguments, dropout=0.0, **settings)
        for file in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
            shutil.copyfile(trained / file, folder / file)
    expected = hf_wordpair.load(folder)(TEXTS, precision="float32")
    assert expected[0]["entities"]
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
