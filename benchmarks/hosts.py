"""pystep in Apache Hop, and in the workbench."""

from __future__ import annotations

import json
import subprocess
import zipfile
from functools import partial

from harness import HERE, Harness, run


class Hosts(Harness):
    def hop(self) -> None:
        jars = self.scratch / "jars"
        listing = [
            "dependency:build-classpath",
            "-DincludeScope=compile",
            "-DexcludeGroupIds=dev.pystep,org.apache.arrow,org.codehaus.janino",
            f"-Dmdep.outputFile={jars}",
        ]
        run(["mvn", "--quiet", "-DskipTests", "-pl", "pystep-hop", "-am", "package", *listing])
        zipfile.ZipFile(next(HERE.parent.glob("pystep-hop/target/*.zip"))).extractall(self.scratch)
        java = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp"]
        java += [f"{HERE}/target/classes:{jars.read_text()}", "dev.pystep.benchmarks.InHop"]

        def once(form: str) -> tuple[float, float]:
            command = [*java, form, str(HERE / "steps/net.py"), str(self.rows)]
            done = subprocess.run(command, cwd=self.scratch, capture_output=True, check=True)
            seconds, checksum = json.loads(done.stderr.splitlines()[-1])
            return seconds, checksum

        forms = ("nothing", "pystep", "cpython")
        seconds = self.race(f"net in Hop, {self.rows:,} rows", {n: partial(once, n) for n in forms})
        for form in forms[1:]:
            print(f"  {form}: {seconds[form] / seconds['nothing']:.2f} times as long")

    def workbench(self) -> None:
        files = [self.orders(100), self.orders(self.rows)]
        script = HERE.parent / "pystep-workbench/benchmark.js"
        print(run(["node", script, HERE / "steps/clean.py", *files]), end="")
