import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from qabandit.serve.access import Access
from qabandit.serve.app import build_app
from qabandit.serve.feedback_log import open_log
from qabandit.serve.service import open_service


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feedback.jsonl"


@pytest.fixture
def connect(path):
    """Starts a server in this process, in place of the last, and gives a client. No socket is opened."""
    with ExitStack() as stack:

        def start(*overrides, model="lexical", access=None, **flags):
            stack.close()
            service = stack.enter_context(open_service(model, stack.enter_context(open_log(path)), overrides, **flags))
            app = build_app(service, access or Access())
            client = stack.enter_context(TestClient(app, base_url="http://localhost:8000"))
            client.service, client.stop = service, stack.close
            return client

        yield start


@pytest.fixture(scope="module")
def start_server():
    """Runs the real command on a free loopback port, and gives its process and its address."""
    processes = []

    def start(log, *options):
        command = [sys.executable, "-m", "qabandit", "serve", "--model", "lexical", "--log", log, "--port", "0"]
        processes.append(process := subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True))
        return process, re.search(r"http://\S+", process.stdout.readline())[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
