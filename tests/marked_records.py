"""Short ways to write records in tests of scores, views and graphs."""

import json


def marked(text, *entities, relations=(), **extra):
    """Build a record from (phrase, label[, score]) entities and (head, tail, label[, score]) relations."""
    spans = [(text.index(phrase), text.index(phrase) + len(phrase), *rest) for phrase, *rest in entities]
    return {
        "text": text,
        "entities": [dict(zip(("start", "end", "label", "score"), span, strict=False)) for span in spans],
        "relations": [dict(zip(("head", "tail", "label", "score"), row, strict=False)) for row in relations],
        **extra,
    }


def saved(path, *records):
    """Write the records as JSON Lines, and return the path as a command takes it."""
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)
