import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from qabandit.reading.labelled import read_labelled
from qabandit.reading.logs import read_log
from qabandit.reading.options import LabelledOptions, LogOptions


@pytest.fixture
def write(tmp_path):
    """Write bytes or text as they are, and a list as JSON Lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def labelled(write):
    def labelled(content, name="data.jsonl", sheet=None, **options):
        return read_labelled([write(name, content)], LabelledOptions(**options), sheet)

    return labelled


@pytest.fixture
def log(write):
    def log(content, name="log.jsonl", **options):
        return read_log(LogOptions(paths=[write(name, content)], **options))

    return log


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("QABANDIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path):
    """Serves tmp_path/site on the loopback address, and lists what was asked for in `asked`.

    Each function in `mishaps` answers one request in its place."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.server.mishaps.pop(0)(self) if self.server.mishaps else super().do_GET()

        def log_request(self, *_):
            self.server.asked.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        server.asked, server.mishaps, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
