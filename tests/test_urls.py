"""Scripts, resources and data on servers that these tests start on loopback."""

import asyncio
import functools
import gzip
import http.server
import os
import ssl
import stat
import subprocess
import threading
import zipfile
from pathlib import Path

import asyncssh
import pytest

SCRIPT = "def process(row): return {**row, 'note': open(resources[0]).read()}"
SAME = {"script": "def process(row): return row"}
LOCAL = {"rows": "served/in.csv"}
NEVER = {"script": "def process(row): open('called', 'w')"}


class Handler(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        if "private" not in self.path or self.headers["Authorization"] == "Basic bWU6cEBzcw==":
            return super().send_head()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="test"')
        return self.end_headers()

    def end_headers(self):
        if "encoded" in self.path:
            self.send_header("Content-Encoding", "gzip")
        super().end_headers()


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
def disk():
    """The files of the SFTP server, with a record of the modes that rows were written under."""

    class Disk(asyncssh.SFTPServer):
        full = False

        @staticmethod
        def refuses(old, new):
            return False

        def write(self, file, offset, data):
            if self.full:
                raise asyncssh.SFTPFailure("No space left")
            self.modes.append(stat.S_IMODE(os.fstat(file.fileno()).st_mode))
            return super().write(file, offset, data)

        def rename(self, old, new):
            self.check(old, new)
            return super().rename(old, new)

        def posix_rename(self, old, new):
            self.check(old, new)
            return super().posix_rename(old, new)

        def check(self, old, new):
            if self.refuses(Path(old.decode()), Path(new.decode())):
                raise asyncssh.SFTPPermissionDenied("No renaming")

    Disk.modes = []
    return Disk


@pytest.fixture(params=["posix-rename", "no-extensions"])
def either_sftp(request, sftp, monkeypatch):
    if request.param == "no-extensions":
        monkeypatch.setattr(asyncssh.sftp.SFTPServerHandler, "_extensions", [])
    return sftp


@pytest.fixture
def sftp(served, disk, monkeypatch):
    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, user, password):
            return (user, password) == ("me", "p@ss")

    async def listen():
        options = {"server_factory": Server, "server_host_keys": [key], "sftp_factory": disk}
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


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_sftp_output_that_would_do_harm_is_refused_before_any_row(sftp, served, pipeline):
    (served / "tree.csv/deep").mkdir(parents=True)
    (served / "tree.csv/deep/kept").write_text("kept")
    (served / "to-tree.csv").symlink_to("tree.csv")
    (served / "to-in.csv").symlink_to("in.csv")
    (served / "locked.csv").write_text("old")
    (served / "locked.csv").chmod(0o444)
    before = contents(served)
    for name, why in {
        "tree.csv": "it is a folder",
        "to-tree.csv": "it is a folder",
        "locked.csv": "it is read-only",
        "to-in.csv": "also reads it",
    }.items():
        step = {**NEVER, "output": f"{sftp}/{name}"}
        assert why in pipeline(step, inputs={"rows": f"{sftp}/in.csv"}, status=2).stderr
    assert contents(served) == before
    assert not Path("called").exists()


def test_sftp_output_keeps_its_mode_and_its_link(either_sftp, served, disk, pipeline):
    real, neighbour = served / "re*l.csv", served / "real.csv"
    real.write_text("old")
    real.chmod(0o640)
    neighbour.write_text("other")
    (served / "out.csv").symlink_to(real.name)
    (served / "ahead.csv").symlink_to("new/later.csv")
    pipeline({**SAME, "output": f"{either_sftp}/out.csv"}, inputs=LOCAL)
    assert (real.read_text(), neighbour.read_text()) == ("a\n1\n", "other")
    assert {stat.S_IMODE(real.stat().st_mode), *disk.modes} == {0o640}
    pipeline({**SAME, "output": f"{either_sftp}/ahead.csv"}, inputs=LOCAL)
    assert (served / "new/later.csv").read_text() == "a\n1\n"
    assert (served / "out.csv").is_symlink()
    assert (served / "ahead.csv").is_symlink()


def test_sftp_output_stays_if_the_server_refuses(either_sftp, served, disk, pipeline):
    (served / "out.csv").write_text("old")
    before = contents(served)
    step = {**SAME, "output": f"{either_sftp}/out.csv"}
    disk.refuses = staticmethod(lambda old, new: True)
    said = pipeline(step, inputs=LOCAL, status=1).stderr
    assert "No renaming" in said
    assert "Cannot restore" not in said
    assert contents(served) == before
    disk.full = True
    assert "No space left" in pipeline(step, inputs=LOCAL, status=1).stderr
    assert contents(served) == before


def test_later_output_that_fails_restores_the_earlier(either_sftp, served, disk, pipeline):
    for name in ("local.csv", "remote.csv", "last.csv"):
        (served / name).write_text(f"old {name}")
    before = contents(served)
    disk.refuses = staticmethod(
        lambda old, new: new.name == "last.csv" and old.read_text() != "old last.csv"
    )
    remote = [f"{either_sftp}/{name}" for name in ("remote.csv", "b/c/new.csv", "last.csv")]
    steps = [
        {**SAME, "output": place} for place in ("served/local.csv", "served/a/new.csv", *remote)
    ]
    said = pipeline(*steps, inputs=LOCAL, status=1).stderr
    assert "last.csv: the server says" in said
    assert contents(served) == before


def test_old_file_that_cannot_be_put_back_is_kept_and_named(
    sftp, served, disk, pipeline, monkeypatch
):
    monkeypatch.setattr(asyncssh.sftp.SFTPServerHandler, "_extensions", [])
    (served / "out.csv").write_text("old")
    disk.refuses = staticmethod(lambda old, new: new.name == "out.csv")
    said = pipeline({**SAME, "output": f"{sftp}/out.csv"}, inputs=LOCAL, status=1).stderr
    kept = Path(said.split("it is at ")[1].strip())
    assert kept.read_text() == "old"
    kept.unlink()
    kept.parent.rmdir()


def test_other_urls_are_no_outputs(served, pipeline):
    before = contents(served)
    for url in (f"gz:{served}/in.csv", f"zip:{served}/a.zip!/o.csv", "ram:///o.csv"):
        said = pipeline({**NEVER, "output": url}, inputs=LOCAL, status=2).stderr
        assert "can only be read" in said
    assert contents(served) == before


def test_http_body_in_gzip_is_read_to_its_end(web, served, pipeline):
    whole = gzip.compress(b"a\n1\n") + gzip.compress(b"2\n")
    inputs = {"rows": f"http://{web()}/encoded.csv"}
    (served / "encoded.csv").write_bytes(whole)
    assert pipeline(SAME, inputs=inputs).stdout == "a\n1\n2\n"
    (served / "encoded.csv").write_bytes(whole[:-17])
    assert "cut short" in pipeline(SAME, inputs=inputs, status=1).stderr


def test_files_and_archives(served, pipeline):
    with zipfile.ZipFile("a b.zip", "w") as archive:
        for file in served.iterdir():
            archive.write(file, file.name)
    for base in ("zip:a b.zip!", f"zip:{Path('a b.zip').resolve().as_uri()}!", served.as_uri()):
        assert everything_from(base, pipeline).stdout == "a,note\n1,hi\n"
    assert "PYSTEP_CLASSPATH" in everything_from("s3a://bucket", pipeline, status=2).stderr
