import os
import shutil
import subprocess
import sys
import threading

import pytest
from loopback_hub import WRITE_TOKEN, Hub


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def python(hub, tmp_path):
    """Run Python against the loopback Hub. The client reads its address on import, so it takes a new process."""

    def run(*arguments, token=WRITE_TOKEN, status=0):
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))},
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "home"),
            "HF_TOKEN": token,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def folder(checkpoint, tmp_path):
    """A copy of the word-pair checkpoint, free to be changed."""
    return shutil.copytree(checkpoint, tmp_path / "my model")
