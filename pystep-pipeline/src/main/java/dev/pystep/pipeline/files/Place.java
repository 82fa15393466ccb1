package dev.pystep.pipeline.files;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where rows come from or go to.
 *
 * @param label what messages call it
 * @param path null for standard input or output
 * @param options they apply to delimited text only; an output heeds just the delimiter
 */
public record Place(String label, @Nullable Path path, Format format, CsvOptions options) {}
