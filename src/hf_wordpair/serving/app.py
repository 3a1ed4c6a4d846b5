"""The routes: extraction, a page to try it, and Label Studio's ML backend protocol."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from hf_wordpair.formats.documents.rows import json_value
from hf_wordpair.formats.json_files import to_json
from hf_wordpair.formats.labelled.label_studio_writer import Project, parse_project, results_of
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Record, keep_entities
from hf_wordpair.views import show

from . import MOST_CHARACTERS
from .batching import Batcher, QueueFullError, size_of
from .guards import Guard

logger = logging.getLogger(__name__)

# An escaped character of JSON takes up to twelve.
BYTES_FOR_A_CHARACTER = 12


class Parameters(BaseModel):
    """Those left out are the server's own."""

    model_config = ConfigDict(extra="forbid", strict=True)

    threshold: float | dict[str, float] | None = Field(None, description="The score to exceed, for all labels or some.")
    labels: str | list[str] | None = Field(None, description="Keep only these.")
    flat: bool | None = Field(None, description="Whether no entities may overlap.")
    given_entities: bool | None = Field(None, description="Find only the relations between each input's `entities`.")


class Extraction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    inputs: Any = Field(description="A text, an object with `text`, or a list of them.", examples=["Mara runs Norvia."])
    parameters: Parameters | None = None

    def options(self) -> dict[str, Any]:
        return self.parameters.model_dump(exclude_none=True) if self.parameters else {}


class StudioTask(BaseModel):
    data: dict[str, Any]


class StudioRequest(BaseModel):
    tasks: list[StudioTask]
    label_config: str | None = None


def make_app(
    extract: ExtractionPipeline,
    version: str = "hf-wordpair",
    token: str = "",
    local_only: bool = False,
    most_characters: int = MOST_CHARACTERS,
) -> FastAPI:
    """Return the ASGI application. `version` names the model to Label Studio."""
    app = FastAPI(title="hf-wordpair", docs_url=None, redoc_url=None)  # those pages fetch their scripts
    app.add_middleware(Guard, token=token, local_only=local_only, most_bytes=BYTES_FOR_A_CHARACTER * most_characters)
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    batcher, config = Batcher(extract), extract.model.config
    page = files(__package__).joinpath("try.html").read_text(encoding="utf-8")

    async def answer(inputs: Sequence[Any], options: Mapping[str, Any]) -> list[Record]:
        if size_of(inputs) > most_characters:
            raise HTTPException(413, f"The request has over {most_characters:,} characters. Send less at a time.")
        try:
            return await asyncio.wrap_future(batcher.submit(inputs, options))
        except QueueFullError:
            raise HTTPException(503, "Too many requests are waiting. Try again.", {"Retry-After": "1"}) from None
        except (ValueError, TypeError) as error:
            raise HTTPException(422, str(error)) from None
        except Exception as error:  # its message might quote the text
            logger.error("A request failed with %s.", type(error).__name__)
            raise HTTPException(500, f"The model failed with {type(error).__name__}.") from None

    @app.post("/", summary="Find entities and relations: a record for a text, and a list for a list")
    async def extraction(request: Extraction) -> Response:
        is_list = isinstance(request.inputs, list)
        records = await answer(request.inputs if is_list else [request.inputs], request.options())
        return _json(records if is_list else records[0])

    @app.post("/show", summary="The same, drawn as a page", response_class=HTMLResponse)
    async def drawing(request: Extraction) -> str:
        records = await answer(
            request.inputs if isinstance(request.inputs, list) else [request.inputs], request.options()
        )
        return (await asyncio.to_thread(show, records)).html

    @app.get("/", summary="A page to try a text", response_class=HTMLResponse)
    async def trial() -> str:
        return page

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @app.get("/labels")
    async def labels() -> dict[str, Any]:
        names = ("entity_labels", "relation_labels", "symmetric_relations", "relation_arguments")
        return {name: getattr(config, name) for name in names}

    @app.post("/setup", tags=["Label Studio"])
    @app.post("/webhook", tags=["Label Studio"], summary="Events are accepted, and train nothing")
    async def setup() -> dict[str, str]:
        return {"model_version": version}

    @app.post("/predict", tags=["Label Studio"])
    async def predict(request: StudioRequest) -> Response:
        try:
            project = parse_project(request.label_config, "label_config") if request.label_config else Project()
        except ValueError as error:
            raise HTTPException(422, str(error)) from None
        # A text file that was imported as a list of tasks has no name for its field.
        texts = [task.data.get(project.text_field, task.data.get("$undefined$")) for task in request.tasks]
        if not all(isinstance(text, str) for text in texts):
            raise HTTPException(422, f"Each task needs a text under {project.text_field!r}.")
        return _json({"results": [_prediction(record, project, version) for record in await answer(texts, {})]})

    return app


def _prediction(record: Record, project: Project, version: str) -> dict[str, Any]:
    if project.from_names:  # a label that the project lacks could not be corrected there
        keep_entities(record, [entity["label"] in project.from_names for entity in record["entities"]])
    results = list(results_of(record, project))
    return {"result": results, "score": min((each["score"] for each in results), default=1.0), "model_version": version}


def _json(value: Any) -> Response:
    return Response(to_json(json_value(value)).encode(errors="backslashreplace"), media_type="application/json")


async def _refused(_: Request, error: Any) -> Response:
    message = str(error.detail).encode(errors="backslashreplace").decode()
    return JSONResponse({"error": message}, error.status_code, error.headers)


async def _invalid(request: Request, error: Any) -> Response:
    first = error.errors()[0]
    if first["type"] == "json_invalid" or isinstance(error.body, bytes):
        message = 'Send JSON such as {"inputs": "Some text."}, with the header Content-Type: application/json.'
        return await _refused(request, HTTPException(400, message))
    return await _refused(request, HTTPException(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."))
