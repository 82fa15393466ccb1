"""Sends Python functions to where a table is. The manual's page is docs/client.md."""

from pystep._context import Context, create_context, get_context, remove_context
from pystep._errors import PystepError, ScriptError
from pystep._frame import DataFrame, copy_to_sql, drop_table, list_tables

__all__ = [
    "Context",
    "DataFrame",
    "PystepError",
    "ScriptError",
    "copy_to_sql",
    "create_context",
    "drop_table",
    "get_context",
    "list_tables",
    "remove_context",
]
