"""`hf-wordpair serve`: a model behind HTTP."""

import argparse
import gc
import ipaddress
import logging
import os
import signal
import socket

from hf_wordpair.serving import MOST_CHARACTERS

from .models import add_model_arguments, load_pipeline
from .reading import at_least_one

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair serve", description="Serve a model. If HF_WORDPAIR_TOKEN is set, requests need that token."
    )
    add_model_arguments(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine alone)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    parser.add_argument(
        "--max_characters", type=at_least_one, default=MOST_CHARACTERS, help="in one request (default: %(default)s)"
    )
    args = parser.parse_args(argv)
    try:
        import uvicorn

        from hf_wordpair.serving.app import make_app
        from hf_wordpair.serving.guards import TOKEN_VARIABLE
    except ImportError:
        raise ImportError('install hf-wordpair with its `serve` extra, as in pip install ".[serve]"') from None
    from hf_wordpair.checkpoints.fingerprint import fingerprint

    with _listen(args.host, args.port) as listener:
        host, port = listener.getsockname()[:2]
        token, is_local = os.environ.get(TOKEN_VARIABLE, "").strip(), ipaddress.ip_address(host).is_loopback
        if not is_local and not token:
            logger.warning("Anyone who reaches %s can use the model. Set %s to ask for a token.", host, TOKEN_VARIABLE)
        extract = load_pipeline(args)
        extract({"text": "The first call prepares the weights.", "entities": []})
        version = f"hf-wordpair-{fingerprint(extract.model, extract.tokenizer)[:8]}"
        app = make_app(extract, version, token, is_local, args.max_characters)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))
        # uvicorn finishes the requests that it has, and then hands the signal to this.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        logger.info("Serving at http://%s:%d", f"[{host}]" if ":" in host else host, port)
        gc.freeze()  # or the collector now and then walks all of torch's objects, while requests wait
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise OSError(f"cannot listen on {host}, port {port}: {error}. Name another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms
    return listener
