"""Serves this model as a Hugging Face Inference Endpoint."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        # The code that this runs lies beside this file, and is trusted as this file is.
        self.extract = pipeline(task=None, model=str(path), trust_remote_code=True)

    def __call__(self, request: dict[str, Any]) -> Any:
        """Answer `{"inputs": a text or a list, "parameters": the pipeline's options}` with a record or a list."""
        parameters = request.get("parameters") or {}
        if "inputs" not in request or not isinstance(parameters, dict):
            raise ValueError('Send JSON such as {"inputs": "Some text.", "parameters": {"threshold": 0.5}}.')
        return self.extract(request["inputs"], **parameters)
