"""Runs the manual's examples.

A block after a line like "`name`:" is a file. In a `console` block, each "$ " line is run, and the
lines below it are what it prints, in which "…" stands for anything. `java` blocks are quoted from
examples/java, which is built as a project of its own.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.S)


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text())
    return [(name, text) for name, language, text in found if name or language in languages]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands_print_what_the_page_shows(page, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "pystep-client/src"))
    shutil.copytree(ROOT / "examples", "examples")
    Path("pystep").symlink_to(ROOT / "pystep")
    for name, text in blocks(page, "console"):
        if name:
            Path(name).write_text(text)
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", text, re.M):
            printed = (subprocess.getoutput(command) + "\n").lstrip("\n")
            pattern = ".*".join(map(re.escape, shown.split("…")))
            assert re.fullmatch(pattern, printed, re.S), f"{command}\n{printed}"


def test_links_lead_somewhere():
    links = [
        (p, link) for p in PAGES for link in re.findall(r"]\((?!https:)([^)#]+)", p.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("page", "code"),
    [
        ("java.md", "examples/java/**/Example.java"),
        ("spark.md", "*/src/test/**/SparkStepsTest.java"),
    ],
)
def test_java_blocks_are_quoted_from_code_that_runs(page, code):
    source = "".join(next(ROOT.glob(code)).read_text().split())
    quoted = [text for name, text in blocks(ROOT / "docs" / page, "java") if not name]
    assert quoted
    assert [text for text in quoted if "".join(text.split()) not in source] == []


def test_the_java_example_builds_on_the_installed_library():
    maven = ["mvn", "--quiet", "--batch-mode"]
    install = ["-pl", "pystep-core", "-am", "-Dmaven.test.skip=true", "install"]
    subprocess.run([*maven, *install], cwd=ROOT, check=True)
    shutil.copytree(ROOT / "examples/java", "outside")
    printed = subprocess.check_output([*maven, "compile", "exec:exec"], cwd="outside", text=True)
    assert printed.count("3.00") == 3


def test_the_schema_takes_every_pipeline_that_runs():
    schema = json.loads((ROOT / "docs/pipeline.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    pipelines = [yaml.safe_load(path.read_text()) for path in ROOT.glob("examples/*/*.yaml")]
    for path in ROOT.glob("pystep-cli/src/test/resources/cases/*.yaml"):
        for case in yaml.safe_load(path.read_text()).values():
            inputs = {"data": {"path": "in.csv", **case.get("options", {})}}
            if case.get("exit") != 2 and "pipeline" not in case:
                pipelines.append({"inputs": inputs, "steps": [case.get("step", {})]})
    assert len(pipelines) > 100
    assert [error.message for each in pipelines for error in validator.iter_errors(each)] == []
    assert not validator.is_valid({"steps": [{"mode": "cel"}]})
