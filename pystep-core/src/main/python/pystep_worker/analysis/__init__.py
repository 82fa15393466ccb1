"""What a script's syntax tree proves. When in doubt, the answer is "all fields, and stateful"."""
