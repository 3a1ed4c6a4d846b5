"""The two models, under the names that `--architecture` takes."""

from typing import NamedTuple

from transformers import AutoConfig, AutoModel, AutoTokenizer

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.configuration_mrc import MRCI2DPConfig
from hf_wordpair.modeling.configuration_wordpair import WordPairConfig
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.modeling_mrc import MRCI2DPForEntityExtraction
from hf_wordpair.modeling.modeling_wordpair import WordPairForJointExtraction
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer
from hf_wordpair.tokenization.tokenization_mrc import MRCI2DPTokenizer
from hf_wordpair.tokenization.tokenization_wordpair import WordPairTokenizer


class Architecture(NamedTuple):
    config: type[ExtractionConfig]
    model: type[ExtractionModel]
    tokenizer: type[ExtractionTokenizer]


ARCHITECTURES = {
    "wordpair": Architecture(WordPairConfig, WordPairForJointExtraction, WordPairTokenizer),
    "mrc": Architecture(MRCI2DPConfig, MRCI2DPForEntityExtraction, MRCI2DPTokenizer),
}
NAMES_BY_MODEL_TYPE = {architecture.config.model_type: name for name, architecture in ARCHITECTURES.items()}

for _architecture in ARCHITECTURES.values():
    AutoConfig.register(_architecture.config.model_type, _architecture.config, exist_ok=True)
    AutoModel.register(_architecture.config, _architecture.model, exist_ok=True)
    # Found by name. Filed under its own config, it would give way to remote code where the model does not.
    AutoTokenizer.register(ExtractionConfig, _architecture.tokenizer, exist_ok=True)
