"""The front end of the compiler: a simple script as a small tree, which the JVM types and runs."""
