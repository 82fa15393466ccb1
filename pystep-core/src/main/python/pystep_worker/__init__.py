"""The CPython side of pystep. It needs the standard library only; see docs/architecture.md."""
