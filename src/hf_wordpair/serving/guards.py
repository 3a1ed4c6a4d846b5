"""What a request must pass before its body is read: who sent it, and how large it is."""

import base64
import secrets
from contextlib import suppress
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

OPEN_ROUTES = (("GET", "/"), ("GET", "/health"))
LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]", "host.docker.internal")
TOKEN_VARIABLE = "HF_WORDPAIR_TOKEN"


class Guard:
    """ASGI middleware. With `local_only`, a web page cannot reach the server through a name of its own."""

    def __init__(self, app: Any, token: str, local_only: bool, most_bytes: int) -> None:
        self.app, self.token, self.local_only, self.most_bytes = app, token.encode(), local_only, most_bytes

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            await refusal(scope, receive, send)
            return
        size = 0

        async def counted() -> Any:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self.most_bytes:
                raise HTTPException(413, f"The request has over {self.most_bytes:,} bytes. Send less at a time.")
            return message

        await self.app(scope, counted, send)

    def _refusal(self, scope: Any) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if not self.token:
            host = headers.get("host", "localhost").lower()
            if self.local_only and not any(f"{host}:".startswith(f"{name}:") for name in LOCAL_HOSTS):
                return JSONResponse(
                    {"error": f"To be reached under another name, the server needs a {TOKEN_VARIABLE}."}, 400
                )
        elif (scope["method"], scope["path"]) not in OPEN_ROUTES and not self._has_token(headers):
            message = "Send the server's token as `Authorization: Bearer TOKEN`."
            return JSONResponse({"error": message}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if scheme.lower() == b"basic":  # Label Studio can send no other
            with suppress(ValueError):
                given = base64.b64decode(given).partition(b":")[2]
        return secrets.compare_digest(given.strip(), self.token)
