package dev.pystep.cli;

import dev.pystep.PystepException;
import dev.pystep.io.storage.Staging;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.Run;
import dev.pystep.pipeline.Secrets;
import dev.pystep.spark.pipeline.SparkRun;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Runs that are cleaned up however they end. */
final class Runs {
    private Runs() {}

    static void supervise(Pipeline pipeline, Progress progress, Consumer<Run> work, Runnable afterSignal) {
        try (Run run = new Run(pipeline, progress)) {
            supervise(() -> work.accept(run), run::close, afterSignal);
        }
    }

    /** Kept out of the commands, since picocli's look at their methods would load Spark's driver for every run. */
    static void superviseOnSpark(
            Pipeline pipeline, Progress progress, Secrets secrets, Staging.StandardOutput out, Runnable afterSignal) {
        try (SparkRun run = new SparkRun(pipeline, progress, secrets)) {
            supervise(() -> run.execute(out), run::close, afterSignal);
        }
    }

    static void supervise(Runnable work, Runnable cancel, Runnable afterSignal) {
        Thread onSignal = new Thread(() -> {
            cancel.run();
            afterSignal.run();
        });
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            work.run();
        } catch (OutOfMemoryError e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    "Java ran out of memory: set a smaller `batch_size`, or PYSTEP_JAVA_OPTS=-Xmx8g",
                    e);
        } finally {
            release(onSignal);
        }
    }

    private static void release(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook has the last word, and the JVM ends with the signal's status.
            while (true) {
                LockSupport.park();
            }
        }
    }
}
