package dev.pystep.internal.compiler.runtime;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method an operation of compiled scripts, for the types of its parameters. It must give just what CPython would, or
 * else throw {@link Fallback}: so also wherever CPython would raise.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Python {
    /** A sign, a builtin, {@code math.name}, {@code .attribute} or {@code .method()}; or a name that the front end uses. */
    String value();

    /** Whether an int serves as a float. */
    boolean widens() default false;
}
