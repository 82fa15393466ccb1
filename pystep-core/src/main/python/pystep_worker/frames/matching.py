"""Matches the columns of a block to the step's output fields."""

from __future__ import annotations

from typing import Any

from pystep_worker.errors import Misfit, nearest, show
from pystep_worker.frames.blocks import Block, check_distinct
from pystep_worker.records import PRINTED_ARE_ROWS, check_positions, label_text


class Matcher:
    def __init__(self, step: dict[str, Any], by_row: bool) -> None:
        """`by_row` says that results line up with input rows, whose values can then be kept."""
        self._step = step
        self._by_row = by_row
        self._inputs = [field["name"] for field in step["input"]]
        self._declared: list[str] = step["names"]
        self._adds = step["declared"] == "adds"
        whole = list(dict.fromkeys([*self._inputs, *self._declared]))
        self._whole = whole if self._adds or not self._declared else self._declared
        self._matches: dict[Any, dict[str, int | None]] = {}

    def match(self, block: Block) -> dict[str, int | None]:
        """For each field, its column in the block; None for a partition's key or a null."""
        labels = block.labels
        key = (len(block.columns) if labels is None else tuple(labels)), block.is_frame
        if key not in self._matches:
            if len(self._matches) > 1000:
                self._matches.clear()
            self._matches[key] = self._match(labels, len(block.columns), block.is_frame)
        return self._matches[key]

    def _match(self, labels: list[Any] | None, width: int, is_frame: bool) -> dict[str, int | None]:
        step = self._step
        known = {*self._whole, *step["drop"]}
        labels = labels and list(map(label_text, labels))
        if step["mode"] == "table" and (labels is not None or not self._declared):
            texts = map(str, range(width)) if labels is None else labels
            labels = [step["bind"].get(text, text) for text in texts]
        if labels is None or (step["positional"] and not known.issuperset(labels)):
            fields = self._by_position(width)
            check_positions(labels or (), fields)
            labels, keys = fields, []
        else:
            keys = [name for name in step["partition_by"] if name not in labels]
        check_distinct(labels)
        found: dict[str, int | None] = dict.fromkeys(keys)
        found.update(zip(labels, range(width)))
        if self._declared:
            for label in labels:
                if label not in known and step["mode"] != "table":
                    raise Misfit(
                        f"the result has the undeclared field {label!r}{nearest(label, known)}:"
                        f" add it to `{step['declared']}` or to `drop`, or set `positional: true`"
                    )
            found = self._declared_of(found, is_frame)
        return {name: at for name, at in found.items() if name not in step["drop"]}

    def _by_position(self, width: int) -> list[str]:
        for names in (self._declared, self._whole):
            if names and len(names) == width:
                return names
        raise Misfit(
            f"the result has {width} columns for the fields {show(self._declared or self._whole)}"
            + (PRINTED_ARE_ROWS if self._step["printed"] else "")
        )

    def _declared_of(self, found: dict[str, int | None], is_frame: bool) -> dict[str, int | None]:
        wanted = [name for name in self._whole if name not in self._step["drop"]]
        for name in self._declared:
            if name not in wanted or name in found:
                continue
            # Mode table ignores surplus keys, so there a misspelt one would leave only nulls.
            hint = nearest(name, found.keys() - {*wanted, *self._step["drop"]})
            if is_frame or hint:
                raise Misfit(
                    f"the result lacks the column {name!r}{hint}:"
                    f" add it, or take it out of `{self._step['declared']}`"
                )
        others = [name for name in wanted if name not in self._declared]
        missing = [name for name in others if name not in found]
        if (
            missing
            and self._by_row
            and (len(missing) == len(others) or self._step["mode"] == "table")
        ):
            return {name: found.get(name) for name in self._declared}
        if missing:
            raise Misfit(
                f"the result lacks the input field {missing[0]!r}. To remove it, add"
                f" `drop: [{missing[0]}]`; to declare just the result's fields, use `returns`"
            )
        return {name: found.get(name) for name in wanted}
