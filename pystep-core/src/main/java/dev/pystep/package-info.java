/**
 * Runs a user's Python function over rows. Describe the work with {@link dev.pystep.PythonStep}, and run it with a
 * {@link dev.pystep.PythonRuntime}. Packages named {@code internal} may change in any release.
 */
package dev.pystep;
