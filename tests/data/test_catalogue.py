import hashlib
import http.server
import os
import socket
import threading

import pytest

from smrf_cli.data import catalogue
from smrf_cli.data.catalogue import File, fetch
from smrf_cli.errors import InputError

CONTENT = b"@relation a\n"


class Handler(http.server.BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn: a body, a status, or None for a body that breaks off."""

    def do_GET(self):
        answer = self.server.answers.pop(0)
        body = answer if isinstance(answer, bytes) else b"@rel"
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Content-Length", str(len(CONTENT if answer is None else body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SMRF_DATA", str(tmp_path / "cache"))
    monkeypatch.setattr(catalogue, "RETRY_PAUSES", (0, 0))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.file = File(
            url=f"http://127.0.0.1:{server.server_port}/a.arff", sha256=hashlib.sha256(CONTENT).hexdigest()
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def refusing_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def refusal(file):
    with pytest.raises(InputError) as caught:
        fetch(file)
    assert not list(catalogue.data_folder().glob("*"))
    return str(caught.value)


@pytest.mark.parametrize("mishap", [503, None, b"garbled"])
def test_a_download_is_tried_again_and_then_kept(server, mishap):
    server.answers = [mishap, mishap, CONTENT]
    assert fetch(server.file).read_bytes() == CONTENT
    assert fetch(server.file).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([404], "HTTP 404"),
        ([503] * 3, "HTTP 503"),
        ([None] * 3, "the connection failed"),
        ([b"\n<!DOCTYPE html><title>Log in</title>"], "a web page"),
        ([b"garbled"] * 3, "wrong checksum"),
    ],
)
def test_a_failure_is_named(server, answers, cause):
    server.answers = list(answers)
    message = refusal(server.file)
    assert cause in message
    assert ("checksum" in message) == ("checksum" in cause)
    assert server.answers == []


@pytest.mark.parametrize("proxy", ["http://me:secret@127.0.0.1:{}", "odd://me:secret@127.0.0.1:{}", "http://:{}"])
def test_a_proxy_is_named_without_its_password(server, refusing_port, monkeypatch, proxy):
    monkeypatch.setenv("http_proxy", proxy.format(refusing_port))
    message = refusal(server.file)
    assert "through the proxy" in message
    assert "checksum" not in message
    assert "secret" not in message


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_umask_decides_who_may_read(server):
    server.answers = [CONTENT]
    before = os.umask(0o002)
    try:
        assert fetch(server.file).stat().st_mode & 0o777 == 0o664
    finally:
        os.umask(before)


def test_another_file_of_that_name_is_refused_and_kept(server):
    server.answers = [CONTENT]
    path = fetch(server.file)
    path.write_text("the user's own")
    with pytest.raises(InputError, match="not the catalogue's file"):
        fetch(server.file)
    assert path.read_text() == "the user's own"
