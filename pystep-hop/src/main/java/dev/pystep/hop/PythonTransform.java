package dev.pystep.hop;

import dev.pystep.FieldTypes;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.StepListener;
import dev.pystep.StepReader;
import dev.pystep.StepRun;
import dev.pystep.StepStats;
import dev.pystep.spi.HeldRows;
import dev.pystep.spi.types.Lineage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hop.core.IRowSet;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.RowMeta;
import org.apache.hop.pipeline.Pipeline;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.transform.BaseTransform;
import org.apache.hop.pipeline.transform.BaseTransformData;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.jspecify.annotations.Nullable;

/** One copy of the transform: it pushes Hop's rows into a step, and polls for the results. */
public class PythonTransform extends BaseTransform<PythonMeta, PythonTransform.Data> {
    /** How long the input must pause, or else trickle, before the rows so far are seen through. */
    private static final long PAUSE_NANOS = 20_000_000;

    private static final long TRICKLE_NANOS = 1_000_000_000;

    /** Hop asks for one. */
    public static class Data extends BaseTransformData {}

    private record Running(StepRun run, HopRows rows, HeldRows<Object[]> held, Outlet outlet) {}

    private final BufferAllocator allocator = new RootAllocator();
    private final Settings settings;
    private final List<Object[]> batch = new ArrayList<>();
    private final List<ArrowReader> readers = new ArrayList<>();
    private final Map<String, ArrowReader> tables = new LinkedHashMap<>();
    private volatile @Nullable PythonRuntime python;
    private volatile @Nullable Running running;
    private @Nullable Backlog backlog;
    private long taken;
    private @Nullable Long unflushedSince;
    private boolean isOnTables;

    public PythonTransform(
            TransformMeta transform,
            PythonMeta meta,
            Data data,
            int copy,
            PipelineMeta pipelineMeta,
            Pipeline pipeline) {
        super(transform, meta, data, copy, pipelineMeta, pipeline);
        settings = new Settings(meta, this);
    }

    private interface Work {
        boolean run() throws HopException, IOException;
    }

    /** A failure stops the pipeline with pystep's own message, and no stack trace. */
    private boolean attempt(Work work) throws HopException {
        try {
            return work.run();
        } catch (PystepException e) {
            if (!isStopped()) {
                logError(String.valueOf(e.getMessage())
                        .replace(
                                "out of order: sort its input",
                                "out of order: put a case-sensitive Sort rows transform before it, to sort"));
                setErrors(1);
                stopAll();
            }
            setOutputDone();
            return false;
        } catch (IOException e) {
            throw new HopException(e);
        }
    }

    @Override
    public boolean processRow() throws HopException {
        return attempt(() -> {
            if (backlog == null) {
                start();
            }
            Object[] row = isOnTables ? null : sampledRow();
            if (row == null || isStopped()) {
                finish();
                setOutputDone();
                return false;
            }
            if (running == null) {
                running = open(getInputRowMeta());
            }
            batch.add(row);
            unflushedSince = unflushedSince == null ? Long.valueOf(System.nanoTime()) : unflushedSince;
            if (batch.size() == HopRows.BATCH_ROWS) {
                push();
            }
            if (isInputIdle()) {
                flush();
            }
            return true;
        });
    }

    private Object @Nullable [] sampledRow() throws HopException {
        return meta.onInferred != null && taken++ >= FieldFinder.ROWS
                ? null
                : Objects.requireNonNull(backlog).next();
    }

    private void start() throws HopException {
        isOnTables = settings.mode() == Mode.TABLE;
        int copies = getTransformMeta().getCopies(this);
        if (copies > 1 && settings.needsRowsTogether() && !getTransformMeta().isPartitioned()) {
            throw PystepException.invalid(
                    "Several copies would each get only some of the rows that belong together: use one copy, or Hop's partitioning");
        }
        if (isSingleThreaded() && (!meta.tables.isEmpty() || settings.needsRowsTogether())) {
            throw PystepException.invalid(
                    "Whole tables and partitions need an input that ends, which a single-threaded pipeline has not");
        }
        python = PythonRuntime.start(new StepListener() {
            @Override
            public void log(String step, String line) {
                logBasic(line);
            }

            @Override
            public void failed(String step, VectorSchemaRoot rows) {
                try {
                    if (rows.getRowCount() > 0 && meta.onInferred == null) {
                        Running now = Objects.requireNonNull(running);
                        now.outlet.failed(rows, now.held.sourcesOf(rows));
                    }
                } catch (HopException e) {
                    throw new PystepException(PystepException.Code.DATA, String.valueOf(e.getMessage()), e);
                }
            }
        });
        backlog = new Backlog(this, settings.tables().values());
        for (Map.Entry<String, String> table : settings.tables().entrySet()) {
            Iterator<Object[]> rows = backlog.rowsOf(table.getValue()).iterator();
            HopRows.Rows rest = () -> rows.hasNext() ? rows.next() : null;
            tables.put(
                    table.getKey(),
                    kept(new HopRows(backlog.fieldsOf(table.getValue()), allocator).reader(rest.next(), rest)));
        }
    }

    private ArrowReader kept(ArrowReader reader) {
        readers.add(reader);
        return reader;
    }

    private PythonStep step(IRowMeta input, boolean diverts) {
        PythonStep.Builder step =
                settings.step(getTransformName(), getTransformMeta().getCopies(this), input);
        // Hop's own limits judge how many may fail.
        return (diverts ? step.errorOutput().maxErrorPercent(100) : step).build();
    }

    private Outlet outlet(IRowMeta input) throws HopException {
        IRowMeta output = input.clone();
        meta.getFields(output, getTransformName(), new IRowMeta[0], getTransformMeta(), this, metadataProvider);
        return new Outlet(this, input, output);
    }

    private Running open(IRowMeta input) throws HopException {
        PythonRuntime runtime = Objects.requireNonNull(python);
        boolean diverts = getTransformMeta().isDoingErrorHandling();
        PythonStep step = step(input, diverts);
        // Get fields must see every field's type.
        Schema schema =
                meta.onInferred != null ? HopTypes.schemaOf(input.getValueMetaList()) : schemaFor(step, input, diverts);
        HeldRows<Object[]> held = new HeldRows<>(schema);
        return new Running(
                runtime.start(step, schema, allocator, tables),
                new HopRows(input, held.converted(), settings.keys(), allocator),
                held,
                outlet(input));
    }

    private Schema schemaFor(PythonStep step, IRowMeta input, boolean diverts) {
        List<String> names = List.of(input.getFieldNames());
        Schema schema = HeldRows.schemaFor(
                step,
                Objects.requireNonNull(python).fieldUse(step),
                names,
                name -> FieldTypes.field(name, HopTypes.nameOf(input.getValueMeta(names.indexOf(name)))));
        // An error hop names its own fields, so an unread field such as error_type must not clash with those of the
        // step's failed rows.
        return new Schema(schema.getFields().stream()
                .filter(field ->
                        !(diverts && Lineage.isStandIn(field) && field.getName().startsWith("error_"))
                                || settings.dropped().contains(field.getName()))
                .toList());
    }

    private boolean isSingleThreaded() {
        return getPipelineMeta().getPipelineType() == PipelineMeta.PipelineType.SingleThreaded;
    }

    /** Waits a moment for the next row. */
    private boolean isInputIdle() {
        if (rowsetInputSize() > 0 || Objects.requireNonNull(backlog).hasMain() || isSingleThreaded()) {
            return false;
        }
        long start = System.nanoTime();
        while (rowsetInputSize() == 0 && System.nanoTime() - start < PAUSE_NANOS) {
            LockSupport.parkNanos(PAUSE_NANOS / 100);
        }
        boolean hasEnded = getInputRowSets().stream().allMatch(IRowSet::isDone);
        return !hasEnded && (rowsetInputSize() == 0 || start - Objects.requireNonNull(unflushedSince) > TRICKLE_NANOS);
    }

    private void push() throws HopException {
        Running now = Objects.requireNonNull(running);
        try (VectorSchemaRoot converted = now.rows.batch(batch);
                VectorSchemaRoot rows = now.held.add(batch, converted, allocator)) {
            batch.clear();
            now.run.push(rows);
        }
        drain(now);
    }

    private void drain(Running now) throws HopException {
        for (VectorSchemaRoot next; (next = now.run.poll()) != null; ) {
            try (VectorSchemaRoot results = next) {
                if (meta.onInferred == null) {
                    now.outlet.results(results, now.held.sourcesOf(results));
                }
            }
        }
        now.held.release(now.run);
    }

    private void flush() throws HopException {
        Running now = running;
        if (now != null) {
            push();
            now.run.flush();
            drain(now);
            unflushedSince = null;
        }
    }

    @Override
    public void batchComplete() throws HopException {
        attempt(() -> {
            flush();
            return true;
        });
    }

    private void finish() throws HopException, IOException {
        Running now = running;
        if (isOnTables) {
            runOnTables();
        } else if (now != null && !isStopped()) {
            push();
            now.run.finish();
            drain(now);
            conclude(Objects.requireNonNull(now.run.schema()), now.run.stats());
        } else if (!isStopped()) {
            // A day without rows is not to hide a broken script.
            IRowMeta input = getPipelineMeta().getPrevTransformFields(this, getTransformMeta());
            if (!input.isEmpty() || !meta.fields.isEmpty()) {
                Objects.requireNonNull(python).check(step(input, false));
            }
        }
    }

    /** Without tables, the script has the main input as {@code input}. */
    private void runOnTables() throws HopException, IOException {
        Map<String, ArrowReader> sources = new LinkedHashMap<>(tables);
        Backlog rows = Objects.requireNonNull(backlog);
        IRowMeta input = new RowMeta();
        if (rows.hasMain() || !getInputRowSets().isEmpty()) {
            Object[] first = rows.next();
            input = first != null
                    ? getInputRowMeta()
                    : getPipelineMeta().getPrevTransformFields(this, getTransformMeta());
            sources.put("input", kept(new HopRows(input, allocator).reader(first, rows::next)));
        }
        try (StepReader results = Objects.requireNonNull(python).apply(step(input, false), sources, allocator)) {
            Outlet outlet = outlet(input);
            while (!isStopped() && results.loadNextBatch() && meta.onInferred == null) {
                outlet.results(results.getVectorSchemaRoot(), List.of());
            }
            conclude(results.getVectorSchemaRoot().getSchema(), results.stats());
        }
    }

    private void conclude(Schema fields, StepStats stats) {
        stats.notes().forEach(this::logBasic);
        if (meta.onInferred != null) {
            meta.onInferred.accept(fields);
            stopAll();
        }
    }

    @Override
    public void stopRunning() {
        Optional.ofNullable(running).ifPresent(now -> now.run.cancel());
        Optional.ofNullable(python).ifPresent(PythonRuntime::close);
    }

    @Override
    public void dispose() {
        Optional.ofNullable(running).ifPresent(now -> now.run.close());
        Optional.ofNullable(python).ifPresent(PythonRuntime::close);
        AutoCloseables.closeNoChecked(AutoCloseables.all(readers));
        allocator.close();
        super.dispose();
    }
}
