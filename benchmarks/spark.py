"""Steps on Spark, beside PySpark."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from harness import HERE, Contender, Harness, checksum_of

_FORMS = {
    "net": ("udf", "useArrow", "arrow_udf"),
    "clean": ("udf", "useArrow", "arrow_udf"),
    "groups": ("applyInPandas",),
}


class Spark(Harness):
    def spark(self) -> None:
        source, target = self.orders(self.rows // 5), self.scratch / "spark"
        home = HERE.parent / "pystep-cli/target/dist/pystep"
        flags = ["--master", "local[2]", "--driver-memory", "2g", "-c", "spark.ui.enabled=false"]
        flags += ["-c", "spark.driver.host=127.0.0.1"]
        jars = [
            HERE / "target/classes",
            home / "lib/pystep-core.jar",
            home / "lib/pystep-spark.jar",
        ]
        ours = ["--driver-class-path", ":".join(map(str, jars)), "--class"]
        ours += ["dev.pystep.benchmarks.OnSpark", str(jars[2]), str(HERE / "steps")]
        submit = Path(sys.executable).with_name("spark-submit")
        settings = {
            **os.environ,
            "PYSPARK_PYTHON": sys.executable,
            "PYSPARK_DRIVER_PYTHON": sys.executable,
            "PYSPARK_SUBMIT_ARGS": " ".join([*flags, "pyspark-shell"]),
            "PYTHONPATH": str(HERE),
        }

        def start(*command: Any) -> subprocess.Popen[str]:
            pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            return subprocess.Popen(
                [*command, source, target],
                env=settings,
                text=True,
                stderr=subprocess.DEVNULL,
                **pipes,
            )

        def once(session: Any, form: str, work: str) -> tuple[float, float]:
            shutil.rmtree(target, ignore_errors=True)
            print(form, work, file=session.stdin, flush=True)
            seconds = float(session.stdout.readline())
            rows = duckdb.read_parquet(f"{target}/*.parquet")
            return seconds, 0 if form == "copy" else checksum_of(work, rows)

        with (
            start(submit, *flags, *ours) as java,
            start(sys.executable, HERE / "spark_peer.py") as python,
        ):
            for work, forms in _FORMS.items():
                copies: dict[str, Contender] = {
                    "pystep": partial(once, java, "copy", work),
                    "PySpark": partial(once, python, "copy", work),
                }
                steps: dict[str, Contender] = {
                    each: partial(once, python, each, work) for each in forms
                }
                for form in ("pystep",) if work == "groups" else ("pystep", "cpython"):
                    steps[form] = partial(once, java, form, work)
                for warm_up in (*copies.values(), *steps.values()):
                    warm_up()
                plain = self.race("A plain copy", copies)
                seconds = self.race(f"{work}, {self.rows // 5:,} rows on local[2]", steps)
                best = min(seconds[form] for form in forms)
                for form in sorted(seconds.keys() - set(forms)):
                    print(
                        f"  {form}: {best / seconds[form]:.2f} times PySpark's best speed;"
                        f" {seconds[form] - plain['pystep']:.2f} s above the copy,"
                        f" against {best - plain['PySpark']:.2f} s"
                    )
