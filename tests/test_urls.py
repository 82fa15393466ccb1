"""Scripts, resources and data on servers that these tests start on loopback."""

import asyncio
import functools
import http.server
import os
import ssl
import subprocess
import threading
import zipfile
from pathlib import Path

import asyncssh
import pytest

SCRIPT = "def process(row): return {**row, 'note': open(resources[0]).read()}"


class Handler(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        if "private" not in self.path or self.headers["Authorization"] == "Basic bWU6cEBzcw==":
            return super().send_head()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="test"')
        return self.end_headers()


@pytest.fixture
def served():
    Path("served").mkdir()
    for name, text in {"in.csv": "a\n1\n", "step.py": SCRIPT, "note.txt": "hi"}.items():
        Path("served", name).write_text(text)
    return Path("served").resolve()


@pytest.fixture
def web(served):
    servers = []

    def start(context=None):
        handler = functools.partial(Handler, directory=served)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        servers.append(server)
        return f"127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def sftp(served, monkeypatch):
    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, user, password):
            return (user, password) == ("me", "p@ss")

    async def listen():
        options = {"server_factory": Server, "server_host_keys": [key], "sftp_factory": True}
        return await asyncssh.listen("127.0.0.1", 0, **options)

    key = asyncssh.generate_private_key("ssh-ed25519")
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache"))
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path(".ssh").mkdir()
    port = server.get_port()
    Path(".ssh/known_hosts").write_text(f"[127.0.0.1]:{port} {key.export_public_key().decode()}")
    yield f"sftp://me:p%40ss@127.0.0.1:{port}{served}"
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)


def everything_from(base, pipeline, query="", status=0, **keys):
    step = {"script_file": f"{base}/step.py", "resources": [f"{base}/note.txt"], **keys}
    return pipeline(step, inputs={"rows": f"{base}/in.csv{query}"}, status=status)


def test_http(web, served, pipeline):
    base = f"http://{web()}"
    assert everything_from(base, pipeline, "?key=1").stdout == "a,note\n1,hi\n"
    assert (
        "can only be read"
        in everything_from(base, pipeline, status=2, output=f"{base}/o.csv").stderr
    )
    done = everything_from(base.replace("//", "//me:p%40ss@"), pipeline, "?private")
    assert done.stdout == "a,note\n1,hi\n"
    (served / "in.csv").unlink()
    said = everything_from(base, pipeline, "?key=t0ken", status=1).stderr
    assert said == f"Cannot read {base}/in.csv: there is no such file\n"


def test_https_needs_a_certificate_that_is_trusted(web, pipeline, monkeypatch):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "k", "-out", "c"]
    subprocess.run([*make, *subject], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("c", "k")
    base = f"https://{web(context)}"
    assert "certif" in everything_from(base, pipeline, status=2).stderr
    store = ["-keystore", "store", "-storepass", "secret"]
    subprocess.run(["keytool", "-importcert", "-noprompt", "-file", "c", *store], check=True)
    trust = "-Djavax.net.ssl.trustStore=store -Djavax.net.ssl.trustStorePassword=secret"
    monkeypatch.setenv("PYSTEP_JAVA_OPTS", trust)
    assert everything_from(base, pipeline).stdout == "a,note\n1,hi\n"


def test_sftp_in_and_out(sftp, served, pipeline):
    (served / "out.csv").write_text("old")
    said = everything_from(sftp, pipeline, output=f"{sftp}/out.csv").stderr
    assert (served / "out.csv").read_text() == "a,note\n1,hi\n"
    Path(".ssh/known_hosts").unlink()
    refused = everything_from(sftp, pipeline, status=2).stderr
    assert "known_hosts" in refused
    assert "p%40ss" not in said + refused + Path("report.json").read_text()


def test_files_and_archives(served, pipeline):
    with zipfile.ZipFile("a b.zip", "w") as archive:
        for file in served.iterdir():
            archive.write(file, file.name)
    for base in ("zip:a b.zip!", f"zip:{Path('a b.zip').resolve().as_uri()}!", served.as_uri()):
        assert everything_from(base, pipeline).stdout == "a,note\n1,hi\n"
    assert "PYSTEP_CLASSPATH" in everything_from("s3a://bucket", pipeline, status=2).stderr
