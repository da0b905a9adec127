import re
import subprocess
import sys

import pytest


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
