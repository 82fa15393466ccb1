"""`pystep import`, on files of each kind that are written here."""

import json
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

import pytest


def pystep(*arguments, status=0, stdin=""):
    done = subprocess.run(["pystep", *arguments], capture_output=True, text=True, input=stdin)
    assert done.returncode == status, done.stderr
    return done


def imported(name, content, status=0):
    Path(name).write_text(content)
    return pystep("import", name, "-o", "made", status=status).stderr


def rows(csv, *arguments):
    return pystep("run", "made/pipeline.yaml", *arguments, stdin=csv).stdout.splitlines()


def xml(**elements):
    """A list gives one element for each item, and a dict the elements within one."""

    def one(tag, value):
        return f"<{tag}>{xml(**value) if type(value) is dict else escape(value)}</{tag}>"

    lists = ((tag, each if type(each) is list else [each]) for tag, each in elements.items())
    return "".join(one(tag, value) for tag, values in lists for value in values)


def pentaho(name, **settings):
    def values(given):
        return "".join(f'<value xsi:type="xs:string">{escape(each)}</value>' for each in given)

    lists = ("PYTHON_NAMES", "PYTHON_TYPES", "PDI_NAMES", "PDI_TYPES")
    properties = {}
    for key, value in settings.items():
        if key.endswith("_MAPPING"):
            properties.update({f"{key}.FIELD_{n}": v for n, v in zip(lists, zip(*value))})
        else:
            properties[key.replace("__", ".")] = value if type(value) is list else [value]
    body = "".join(f'<property name="{k}">{values(v)}</property>' for k, v in properties.items())
    return f"<step>{xml(name=name, type='PythonExecutor')}<step-props><group>{body}</group></step-props></step>"


def cpython(name, script, gets, fields, source="", **more):
    frames = {"frame_names": {"frame_name0": "df"}, "incoming_step_names": {"step_name0": source}}
    outputs = {"output_field": [{"field_name": n, "type": t} for n, t in fields.items()]}
    settings = {"py_script": script, "py_vars_to_get": gets, "output_fields": outputs}
    return xml(step={"name": name, "type": "CPythonScriptExecutor", **frames, **settings, **more})


def transformation(*steps, hops=(), **params):
    defined = [{"name": name, "default_value": value} for name, value in params.items()]
    order = {"hop": [{"from": one, "to": other, "enabled": "Y"} for one, other in hops]}
    return f"<transformation>{xml(info={'parameters': {'parameter': defined}}, order=order)}{''.join(steps)}</transformation>"


def recipe(*steps):
    return json.dumps(
        {
            "steps": [
                each if "type" in each else {"type": "PythonUDF", "params": each} for each in steps
            ]
        }
    )


def test_pentaho_with_all_rows_between_its_csv_files():
    Path("in.csv").write_text("id;price;day\n007;1,25;31/01/2024\n")
    fields = [
        {"name": "id", "type": "String"},
        {"name": "price", "type": "BigNumber", "decimal": ",", "precision": "2"},
        {"name": "day", "type": "Date", "format": "dd/MM/yyyy"},
    ]
    here = "${Internal.Entry.Current.Directory}"
    read = {"name": "read", "type": "CsvInput", "filename": f"{here}/in.csv", "separator": ";"}
    write = {
        "name": "write",
        "type": "TextFileOutput",
        "file": {"name": f"{here}/out", "extention": "txt"},
    }
    step = pentaho(
        "Kinds: all",
        SCRIPT="out = data.assign(kinds=f'{data.cost.dtype} {data.day.dtype}')\r\n",
        IS_ALL_ROWS="true",
        OUTPUT_IS_FRAME="true",
        OUTPUT_FRAME_VARIABLE="out",
        INPUT_ALLROWS_MAPPING=[
            ("id", "object", "id", "String"),
            ("cost", "float64", "price", "BigNumber"),
            ("day", "datetime64[ns]", "day", "Date"),
        ],
        INPUT_ALLROWS_MAPPING__INPUT_VAR_NAMES=["data"] * 3,
        INPUT_ALLROWS_MAPPING__INPUT_STEP_NAMES=["read"] * 3,
        OUTPUT_FRAME_MAPPING=[
            ("index", "int64", "index", "Integer"),
            ("id", "str", "code", "String"),
            ("kinds", "str", "kinds", "String"),
        ],
        OUTPUT_VARIABLE_MAPPING=[("stale", "str", "stale", "String")],
    )
    steps = xml(step=[write, {**read, "fields": {"field": fields}}]), step
    imported(
        "t.ktr", transformation(*steps, hops=[("read", "Kinds: all"), ("Kinds: all", "write")])
    )
    rows("")
    assert Path("out.txt").read_text() == "index,code,kinds\n0,007,float64 datetime64[ns]\n"


@pytest.mark.parametrize("header", ["b,a,max", "a,b,max", "x,y,z,more"])
def test_fields_go_by_their_place_and_only_mapped_ones_are_variables(header):
    Path("in.csv").write_text(f"{header}\n1,.,3{',4' * header.count('more')}\n")
    fields = [{"name": name, "type": "Integer", "nullif": "."} for name in ("a", "b", "max")]
    read = {
        "name": "read",
        "type": "CsvInput",
        "filename": str(Path("in.csv").absolute()),
        "fields": {"field": fields},
    }
    mapped = {
        "INPUT_ROWBYROW_MAPPING": [("a", "int", "a", "Integer")],
        "OUTPUT_VARIABLE_MAPPING": [("c", "int", "c", "Integer")],
    }
    step = pentaho("p", SCRIPT="c = max(a, 0)", **mapped)
    imported("t.ktr", transformation(xml(step=read), step, hops=[("read", "p")]))
    assert rows("") == ["a,b,max,c", "1,,3,1"]


def test_a_scripts_own_params_is_a_gap():
    step = cpython("p", "params = {'depth': ${N}}\nx = 1", "x", {"x": "Integer"})
    assert "own `params`" in imported("t.ktr", transformation(step, N="5"))


def test_variables_become_params_and_never_code():
    script = "# ${NOTE} stays\ntext = 'a ${WORD}!' * ${TIMES} + f'{n}${WORD}' + \"${LATE}\".upper()"
    inputs, outputs = [("n", "str", "n", "String")], [("text", "str", "text", "String")]
    step = pentaho(
        "p", SCRIPT=script, INPUT_ROWBYROW_MAPPING=inputs, OUTPUT_VARIABLE_MAPPING=outputs
    )
    assert "LATE has no default" in imported("t.ktr", transformation(step, WORD="'+x+'", TIMES="2"))
    assert "'LATE' needs a value" in pystep("check", "made/pipeline.yaml", status=2).stderr
    assert rows("n\n1\n", "-p", "LATE=z") == ["n,text", "1,a '+x+'!a '+x+'!1'+x+'Z"]
    assert "# ${NOTE} stays" in Path("made/01_p.py").read_text()


@pytest.mark.parametrize(
    ("script", "gets", "settings", "expected"),
    [
        ("total = df.n.sum()", "total", {"rows_to_process": "ALL"}, ["total", "6"]),
        (
            "total = df.n.sum()",
            "total",
            {"rows_to_process": "Batch", "rows_to_process_size": "2"},
            ["total", "3", "3"],
        ),
        (
            "from math import *\ndf['total'] = df.n * floor(2.5)",
            "df",
            {"rows_to_process": "Row by Row", "include_input_as_output": "Y"},
            ["n,total", "1,2", "2,4", "3,6"],
        ),
    ],
)
def test_the_cpython_executor(script, gets, settings, expected):
    saved = transformation(cpython("p", script, gets, {"total": "Integer"}, **settings))
    imported("t.hpl", saved.replace("step>", "transform>").replace("transformation>", "pipeline>"))
    assert rows("n\n1\n2\n3\n") == expected


def test_copied_fields_that_the_saved_list_names_come_from_the_input():
    first = cpython("a", "df['m'] = -df.n", "df", {"n": "Integer", "m": "Integer"})
    fields = {"n": "Integer", "m": "Integer", "p": "Integer"}
    script = "out = (df.n * df.m).to_frame('p')"
    second = cpython("b", script, "out", fields, "a", include_input_as_output="Y")
    imported("t.ktr", transformation(first, second, hops=[("a", "b")]))
    assert rows("n\n3\n") == ["n,m,p", "3,-3,-9"]


def test_dataiku_sees_text_and_keeps_its_errors():
    counting = "count = 0\ndef process(row):\n    global count\n    count += 1\n    return row['x'] * count"
    imported(
        "r.shaker",
        recipe(
            {"mode": "CELL", "column": "番地 ", "pythonSourceCode": counting},
            {"type": "FilterOnValue", "disabled": True},
            {
                "mode": "MULTI_ROWS",
                "errorColumn": "e",
                "stopOnError": False,
                "pythonSourceCode": "def process(row): return [row] * int(row['x'])",
            },
        ),
    )
    first, second, *rest = rows("x\n1.10\n02\n")
    assert (first, rest) == ("x,番地 ,e", ["02,0202,"] * 2)
    assert second.startswith("1.10,1.10,ValueError")


def test_each_gap_is_named_and_keeps_the_pipeline_from_running():
    scripts = {
        "may be Python 2": "print 'x'",
        "division": "def process(row): return len(row) / 2",
        "`unicode` is used": "def process(row): return unicode(row) and 1 / 2.0",
        "`map`": "def process(row): return sum(map(len, row)) and map(len, row)",
        "`has_key`": "open('ran', 'w')\ndef process(row): return row.has_key('x')",
    }
    steps = [{"mode": "CELL", "column": "c", "pythonSourceCode": each} for each in scripts.values()]
    said = imported("r.shaker", recipe({"type": "Pivot"}, *steps))
    for text in (
        said,
        *(pystep(each, "made/pipeline.yaml", status=2).stderr for each in ("check", "run")),
    ):
        assert [text.count(words) for words in (*scripts, "Pivot step")] == [1] * 6
    assert not Path("ran").exists()


def test_what_kettle_did_around_a_step_is_a_gap_too():
    steps = [
        cpython(
            "a", "df = shared.dropna()", "df", {}, "table", distribute="Y", reservoir_sampling="Y"
        ),
        xml(step=[{"name": name, "type": "TableInput"} for name in ("table", "b", "c", "lone")]),
    ]
    said = imported("t.ktr", transformation(*steps, hops=[("table", "a"), ("a", "b"), ("a", "c")]))
    assert "lone is left out" in said
    refusal = pystep("check", "made/pipeline.yaml", status=2).stderr
    for words in ("`shared`", "reservoir_sampling", "dealt its rows", "table: the TableInput"):
        assert words in refusal


def test_it_resolves_no_entity_and_writes_only_new_files_in_its_folder():
    Path("secret").write_text("x = 1")
    step = cpython("../../up", "x = 1", "x", {"x": "Integer"})
    with_entity = '<!DOCTYPE t [<!ENTITY e SYSTEM "secret">]>' + transformation(step).replace(
        "x = 1", "&e;"
    )
    assert "DOCTYPE" in imported("t.ktr", with_entity, status=2)
    assert not Path("made").exists()
    imported("t.ktr", transformation(step))
    assert sorted(path.name for path in Path("made").iterdir()) == ["01_up.py", "pipeline.yaml"]
    Path("made/01_up.py").write_text("mine")
    assert "exists" in imported("t.ktr", transformation(step), status=2)
    assert Path("made/01_up.py").read_text() == "mine"
