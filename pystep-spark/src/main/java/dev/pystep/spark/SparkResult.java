package dev.pystep.spark;

import dev.pystep.StepStats;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What a step gives on Spark. One with an error output or an error column has already run, and Spark keeps its rows until
 * this is closed. Any other runs with each action on its output.
 */
public interface SparkResult extends AutoCloseable {
    Dataset<Row> output();

    /** From the same pass as the output. Empty unless the step has an error output. */
    Dataset<Row> failed();

    /** Of the tasks that have ended, each counted once. */
    StepStats stats();

    /** Lets go of the kept rows and the broadcast tables. */
    @Override
    void close();
}
