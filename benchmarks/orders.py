"""The benchmark's input: made-up orders with 12 fields, the same for a given number of rows."""

from __future__ import annotations

from pathlib import Path

import duckdb

_GIVEN = "ada björn carmen dara émile fatima goran hana ivo josé kaito lena mateo nia oğuz pia"
_FAMILY = "adler bianchi costa d'arcy eze fernández gül haddad ito jansen kovač løken"
_HOSTS = "example.com Example.NET post.test office.example store.test"
_TAGS = "new gift;rush bulk promo;return;b2b eco gift;eco new;bulk;promo"


def _draw(salt: int, below: int) -> str:
    return f"(hash(hash(id) + {salt}::uhugeint) % {below})::bigint"


def _pick(salt: int, words: str) -> str:
    quoted = words.replace("'", "''")
    return f"string_split('{quoted}', ' ')[1 + {_draw(salt, len(words.split()))}]"


def write(path: Path, rows: int) -> None:
    duckdb.sql(f"""
        select id, {_draw(1, max(1, rows // 100))} as customer,
            '  ' || given || ' ' || {_pick(2, _FAMILY)} || ' ' || code || ' ' as name,
            given || '.' || code || '@' || {_pick(3, _HOSTS)} as email,
            {_pick(4, "US DE FR JP BR IN")} as country,
            (100 + {_draw(5, 49_900)}) / 100 as price,
            1 + {_draw(6, 19)} as qty,
            if({_draw(7, 10)} > 0, {_draw(8, 31)} / 100, null) as discount,
            {_pick(9, _TAGS)} as tags,
            make_timestamp(1_600_000_000_000_000 + {_draw(10, 10**14)}) as ordered,
            {_draw(11, 5)} > 0 as paid,
            'deliver order ' || code || ' to the front desk' as note
        from (
            select id, {_pick(12, _GIVEN)} as given, {_draw(13, 10**6)} as code
            from range({rows}) ids(id)
        )
    """).write_parquet(str(path))
