"""Drives a headless Chromium through its debugging pipe."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
# Drawing follows layout and an observer's callback, which take a frame each.
SETTLE = "(async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame) })()"


@contextmanager
def open_tab(folder):
    flags = [*FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process, folder)
        finally:
            process.terminate()


class Tab:
    def __init__(self, process, folder):
        self.process, self.folder, self.ids, self.session, self.events = process, folder, count(), {}, []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self._receive()).get("id") != request["id"]:
            pass
        return reply["result"]

    def open(self, source, width=900, scheme="light"):
        path = self.folder / f"{next(self.ids)}.html"
        path.write_text(source, encoding="utf-8")
        self.resize(width)
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def resize(self, width):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)

    def run(self, script):
        """Return the script's value, once the page has drawn itself without an error."""
        self.send("Runtime.evaluate", expression=SETTLE, awaitPromise=True)
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply and not self.seen("Runtime.exceptionThrown"), (reply, self.events)
        return reply["result"].get("value")

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def _receive(self):
        message = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has quit"
            message += byte
        self.events.append(json.loads(message))
        return self.events[-1]
