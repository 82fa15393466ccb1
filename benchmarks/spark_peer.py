"""A warm PySpark session, which takes its orders as OnSpark.java does."""

from __future__ import annotations

import sys
import time
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession, functions

import peers
from steps import groups

_CLEANED = pa.struct(dict.fromkeys(("name", "domain", "tier"), pa.string()))


def _column(form: str, work: str) -> Any:
    """The row function as a pickled UDF, as one over Arrow, or in a loop over Arrow's arrays."""
    function: Any = getattr(peers, work)
    result = "double" if work == "net" else "struct<name: string, domain: string, tier: string>"
    fields = ("price", "qty", "discount") if work == "net" else ("name", "email", "price", "qty")
    if form != "arrow_udf":
        return functions.udf(function, result, useArrow=form == "useArrow")(*fields)
    type_ = pa.float64() if work == "net" else _CLEANED

    def loop(*arrays: pa.Array) -> pa.Array:
        return pa.array(map(function, *(array.to_pylist() for array in arrays)), type_)

    return functions.arrow_udf(loop, result)(*fields)


def _result(orders: Any, form: str, work: str) -> Any:
    if form == "copy":
        return orders
    if work == "groups":
        fields = orders.withColumn("z", functions.lit(0.0)).schema
        return orders.groupBy("customer").applyInPandas(lambda each: groups.process(each), fields)
    if work == "net":
        return orders.withColumn("net", _column(form, work))
    cleaned = orders.withColumn("cleaned", _column(form, work))
    return cleaned.drop("name").select("*", "cleaned.*").drop("cleaned")


def main(source: str, target: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    for line in sys.stdin:
        start = time.perf_counter()
        _result(spark.read.parquet(source), *line.split()).write.parquet(target)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
