"""The guards and the API of a server that these tests start on loopback."""

import http.client
import json
import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import pytest
from conftest import ROOT, serving

API = json.loads(next(ROOT.glob("pystep-server/src/**/openapi.json")).read_text())
CALLS = [(method.upper(), path) for path, methods in API["paths"].items() for method in methods]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served"), "--allow-host=data.test") as process:
        yield urlsplit(process.url)


def call(server, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(server.hostname, server.port, timeout=60)
    headers = {"Authorization": f"Bearer {server.fragment.removeprefix('token=')}", **headers}
    content = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method, path, content, {k: v for k, v in headers.items() if v is not None})
    return connection.getresponse()


def test_it_listens_on_loopback_with_a_long_token(server):
    assert server.hostname == "127.0.0.1"
    assert re.fullmatch("token=[0-9a-f]{64}", server.fragment)
    with socket.socket() as other:
        # Free, unless the server has taken the port on every address.
        other.bind(("127.0.0.2", server.port))


def test_the_description_lists_just_the_calls_that_there_are(server):
    source = next(ROOT.glob("pystep-server/src/**/Server.java")).read_text()
    routes = re.findall(r'routes\.(get|put|post|delete)\(\s*"(/api[^"]*)"', source)
    assert sorted((method.upper(), path) for method, path in routes) == sorted(CALLS)
    assert json.load(call(server, "GET", "/api/openapi.json")) == API


def test_no_call_is_answered_without_the_token(server):
    token = server.fragment.removeprefix("token=")
    others = [("GET", "/api/unknown"), ("GET", "//api/status"), ("GET", "/assets/../api/status")]
    for method, path in [*CALLS, *others, ("OPTIONS", "/api/status")]:
        path = re.sub("[{}]", "", path)
        for given in (None, "Bearer ", f"Bearer {token[:-1]}", token):
            reply = call(
                server,
                method,
                f"{path}?token={token}",
                Authorization=given,
                Cookie=f"token={token}",
            )
            assert reply.status in ((401,) if path.startswith("/api") else (400, 401)), (
                method,
                path,
            )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "data.test", "Origin": "https://data.test"}, 200),
    ],
)
def test_only_its_own_names_and_pages_are_served(server, headers, status):
    reply = call(server, "GET", "/api/status", **headers)
    assert reply.status == status
    assert not [name for name in reply.headers if re.match("(?i)access-control|set-cookie", name)]


def test_bodies_past_the_limit_are_refused(server):
    assert call(server, "POST", "/api/contexts", **{"Content-Length": str(65 << 20)}).status == 413
    unannounced = iter([b" " * (1 << 20)] * 64 + [b"{}"])
    assert call(server, "POST", "/api/contexts", unannounced).status == 413


def test_a_script_runs_without_the_client(server):
    with call(server, "POST", "/api/contexts", {}) as held:
        context = "/api/contexts/" + json.loads(next(filter(bytes.strip, held)))["context"]
        huge = {"Content-Length": str(17 << 30)}
        assert call(server, "PUT", f"{context}/tables?table=t", **huge).status == 413
        assert call(server, "PUT", f"{context}/tables?table=t", b"no arrow").status == 422
        assert call(server, "POST", f"{context}/count", b"[1").status == 400
        step = {"mode": "cell", "script": "def process(row): print(row['range'])"}
        body = {"rows": {"query": "from range(3)"}, "step": step}
        lines = call(server, "POST", f"{context}/runs", body).read().split(b"\n")
        events = [json.loads(line) for line in lines if line]
        for event in events:
            jsonschema.validate(event, {**API, "$ref": "#/components/schemas/Event"})
        assert [each["log"]["line"] for each in events if "log" in each] == ["0", "1", "2"]
        counted = call(server, "POST", f"{context}/count", {"rows": events[-1]["done"]}).read()
        assert json.loads(counted.split()[-1]) == {"done": {"count": 3}}


def test_a_run_tells_the_figures_of_its_inputs(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n\n3,4\n")
    (tmp_path / "p.yaml").write_text("{inputs: {data: in.csv}, steps: [{sql: from data}]}")
    with serving(tmp_path) as process:
        body = {"path": "p.yaml", "action": "run"}
        lines = call(urlsplit(process.url), "POST", "/api/runs", body).read().split(b"\n")
    [event] = [each for each in map(json.loads, filter(None, lines)) if "input" in each]
    jsonschema.validate(event, {**API, "$ref": "#/components/schemas/Event"})
    assert event["input"] == {"name": "data", "rows": 2, "lines_skipped": 1, "lines_malformed": 0}


def test_file_calls_stay_under_the_folder(server, tmp_path):
    folder = Path(json.load(call(server, "GET", "/api/files"))["folder"])
    (tmp_path / "secret").write_text("kept")
    for name, target in {"file": "secret", "folder": ".", "dangling": "new"}.items():
        (folder / name).symlink_to(tmp_path / target)
    outside = os.path.relpath(tmp_path / "secret", folder)
    for path in (
        outside,
        tmp_path / "secret",
        "file",
        "folder/new",
        "dangling",
        "none/../folder/secret",
    ):
        assert call(server, "GET", f"/api/file?path={path}").status == 403, path
        assert call(server, "PUT", f"/api/file?path={path}", {"text": ""}).status == 403
        assert (
            call(server, "POST", "/api/runs", {"path": str(path), "action": "read"}).status == 403
        )
    assert json.load(call(server, "GET", "/api/files"))["files"] == []
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_a_long_query_can_be_cancelled(server):
    texts = {"p.yaml": "steps: [{sql: 'select max(hash(range)) from range(1000000000000)'}]"}
    with call(
        server, "POST", "/api/runs", {"path": "p.yaml", "action": "run", "texts": texts}
    ) as run:
        events = (json.loads(line) for line in run if line.strip())
        name = next(events)["run"]
        for _ in range(4):
            run.readline()
        assert call(server, "DELETE", f"/api/runs/{name}").status == 204
        assert list(events)[-1]["error"]["code"] == "cancelled"
