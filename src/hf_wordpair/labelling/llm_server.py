"""An OpenAI-compatible chat server, asked with patience."""

import os
import random
import threading
from typing import Any
from urllib.parse import urlsplit

from huggingface_hub import InferenceClient, get_session
from huggingface_hub.errors import HfHubHTTPError, HTTPError, InferenceTimeoutError

from hf_wordpair.formats.characters import excerpt, one_line

from .llm_messages import BadAnswerError, Messages

KEY_VARIABLE = "HF_WORDPAIR_LLM_KEY"
ATTEMPTS = 7
FIRST_WAIT, LONGEST_WAIT, TIMEOUT = 1.0, 120.0, 600


class _Client(InferenceClient):
    """The stock client rewrites `response_format` into a form that only TGI reads."""

    additions: dict[str, Any]

    def _inner_post(self, request_parameters: Any, **options: Any) -> Any:
        request_parameters.json |= self.additions
        return super()._inner_post(request_parameters, **options)


class ChatServer:
    """May be asked from several threads. A fault that every request would meet is an `OSError`."""

    def __init__(self, url: str, model: str | None, json_schema: dict[str, Any], max_tokens: int) -> None:
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname or address.username:
            raise ValueError(
                f"--llm takes an address such as http://localhost:8000/v1, with any key in {KEY_VARIABLE}."
            )
        self.url, self.max_tokens, self.stopped = url, max_tokens, threading.Event()
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ValueError(f"{KEY_VARIABLE} holds characters that no key has.")
        self._bearer = self._key or "none"  # given no key, the client would send the user's Hub token
        self.model = model or self._only_model()
        self._has_answered = False
        # Ways to ask for structured output: OpenAI's, TGI's, and by the prompt alone. The first that works is kept.
        self._forms: list[dict[str, Any]] = [
            {
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "labels", "strict": True, "schema": json_schema},
                }
            },
            {"response_format": {"type": "json_object", "value": json_schema}},
            {},
        ]

    def _only_model(self) -> str | None:
        base = self.url.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
        try:
            response = get_session().get(
                f"{base}/v1/models", headers={"Authorization": f"Bearer {self._bearer}"}, timeout=30
            )
            names = [model["id"] for model in response.json()["data"]]
        except HTTPError, ValueError, KeyError, TypeError:
            return None  # a server of one model may need no name
        if len(names) > 1:
            raise ValueError(f"{self.url} has several models: {excerpt(names, 300)}. Name one with --llm_model.")
        return next(iter(names), None)

    def ask(self, messages: Messages) -> str:
        for form in (forms := self._forms):
            try:
                choice = self._patiently(messages, form).choices[0]
                content, reason = choice.message.content, choice.finish_reason
            except HfHubHTTPError as error:
                if form is forms[-1]:
                    raise BadAnswerError(f"the server refused the request: {self._cause(error)}") from None
            except ValueError, TypeError, LookupError, AttributeError:
                raise BadAnswerError("the server's reply is not a chat completion") from None
            else:
                self._forms = [form]
                break
        if reason == "length":
            raise BadAnswerError(f"the answer was cut off; raise --max_tokens, which is {self.max_tokens}")
        if reason == "content_filter" or not isinstance(content, str):
            raise BadAnswerError(f"the model gave no answer (finish reason {excerpt(reason)})")
        return content

    def _patiently(self, messages: Messages, form: dict[str, Any]) -> Any:
        client = _Client(base_url=self.url, api_key=self._bearer, timeout=TIMEOUT)
        client.additions = form
        for attempt in range(ATTEMPTS):
            wait = FIRST_WAIT * 2**attempt * random.uniform(0.5, 1)
            try:
                reply = client.chat_completion(
                    list(messages), model=self.model, max_tokens=self.max_tokens, temperature=0
                )
            except HfHubHTTPError as error:
                status, cause = error.response.status_code, self._cause(error)
                if status in (400, 413, 422):
                    raise
                if status not in (408, 429) and status < 500:
                    advice = (
                        f"Set {KEY_VARIABLE} to its key." if status in (401, 403) else "Check --llm and --llm_model."
                    )
                    raise OSError(f"{self.url} answered {cause}. {advice}") from None
                asked = error.response.headers.get("retry-after", "")
                wait = max(wait, float(asked)) if asked.isdecimal() else wait
            except (HTTPError, InferenceTimeoutError) as error:
                status, cause = 0, self._cause(error)
                if not self._has_answered and attempt:
                    break
            else:
                self._has_answered = True
                return reply
            if attempt + 1 < ATTEMPTS and self.stopped.wait(min(wait, LONGEST_WAIT)):
                break
        if status == 500 and self._has_answered:  # something in this passage, then
            raise BadAnswerError(f"the server failed {ATTEMPTS} times: {cause}")
        raise OSError(f"{self.url} does not answer: {cause}")

    def _cause(self, error: Exception) -> str:
        cause = str(error) or type(error).__name__
        if isinstance(error, HfHubHTTPError):
            cause = f"{error.response.status_code} {error.server_message or error.response.reason_phrase}"
        return one_line(cause.replace(self._key, "[key]") if self._key else cause)[:300]
