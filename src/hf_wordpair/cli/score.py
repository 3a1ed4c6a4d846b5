"""`hf-wordpair score`: compare a file of predictions with labelled data."""

import json

from hf_wordpair.metrics import Scores, format_scores


def print_scores(scores: Scores, as_json: bool) -> None:
    print(json.dumps(scores, indent=2) if as_json else format_scores(scores))
