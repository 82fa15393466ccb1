package dev.pystep.hop;

import dev.pystep.PystepException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.hop.core.IRowSet;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.jspecify.annotations.Nullable;

/**
 * The rows that come in until the whole tables have ended. All hops are read in turn, since a transform that feeds two of them
 * stops when either is full.
 */
final class Backlog {
    /** One hop's rows. */
    private record Held(IRowSet hop, Deque<Object[]> rows) {}

    private final PythonTransform transform;
    private final PipelineMeta pipeline;
    private final Map<String, Held> tables = new HashMap<>();
    private final Deque<Object[]> main = new ArrayDeque<>();

    /** {@code sources} are the transforms of the tables. */
    Backlog(PythonTransform transform, Collection<String> sources) throws HopException {
        this.transform = transform;
        pipeline = transform.getPipelineMeta();
        Set<String> feeding = new HashSet<>();
        for (String source : sources) {
            tables.put(source, new Held(hopFrom(source), new ArrayDeque<>()));
            addWithEarlier(source, feeding);
        }
        List<Held> open = new ArrayList<>(tables.values());
        for (IRowSet hop : transform.getInputRowSets()) {
            Set<String> own = new HashSet<>();
            addWithEarlier(hop.getOriginTransformName(), own);
            // Any other main input can wait where it is.
            if (!tables.containsKey(hop.getOriginTransformName()) && own.removeAll(feeding)) {
                open.add(new Held(hop, main));
            }
        }
        while (open.stream().anyMatch(tables::containsValue) && !transform.isStopped()) {
            readEach(open);
        }
    }

    private IRowSet hopFrom(String source) throws HopException {
        TransformMeta from = pipeline.findTransform(source);
        IRowSet hop = from == null ? null : transform.findInputRowSet(source);
        if (from == null
                || hop == null
                || (transform.getTransformMeta().getCopies(transform) > 1 && from.isDistributes())) {
            throw PystepException.invalid("A whole table needs a hop of its own from " + source
                    + ", which must copy its rows to each copy and not distribute them");
        }
        return hop;
    }

    private void addWithEarlier(String name, Set<String> names) {
        if (names.add(name)) {
            pipeline.findPreviousTransforms(pipeline.findTransform(name), true)
                    .forEach(each -> addWithEarlier(each.getName(), names));
        }
    }

    private void readEach(List<Held> open) throws HopException {
        List<Held> ready = open.stream()
                .filter(held -> held.hop.size() > 0 || held.hop.isDone())
                .toList();
        if (ready.isEmpty()) {
            LockSupport.parkNanos(1_000_000);
        }
        for (Held held : ready) {
            Object[] row = transform.getRowFrom(held.hop);
            if (row == null) {
                open.remove(held);
            } else {
                held.rows.add(row);
                if (!tables.containsValue(held)) {
                    transform.setInputRowMeta(held.hop.getRowMeta());
                }
            }
        }
    }

    IRowMeta fieldsOf(String source) throws HopException {
        IRowMeta seen = Objects.requireNonNull(tables.get(source)).hop.getRowMeta();
        return seen != null ? seen : pipeline.getTransformFields(transform, source);
    }

    Collection<Object[]> rowsOf(String source) {
        return Objects.requireNonNull(tables.get(source)).rows;
    }

    /** Of the main input; null after the last. */
    Object @Nullable [] next() throws HopException {
        return main.isEmpty() ? transform.getRow() : main.poll();
    }

    boolean hasMain() {
        return !main.isEmpty();
    }
}
