"""The scripts that the benchmark runs."""
