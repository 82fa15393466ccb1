package dev.pystep.io.parquet;

import dev.pystep.io.IoErrors;
import dev.pystep.io.OrderedTasks;
import dev.pystep.io.Source;
import dev.pystep.io.Split;
import dev.pystep.io.metadata.KeptMetadata;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/** One Parquet file, or several with the same fields. Each row group is a split. */
public final class ParquetSource implements Source {
    private static final Field ROW_NUMBER = new Field(
            "pystep row",
            new FieldType(false, new ArrowType.Int(64, true), null, Map.of("pystep:lineage", "")),
            List.of());

    private final String label;
    private final List<Path> files;
    private final CommonFields fields;
    private final Schema schema;
    private final List<InputGroup> groups = new ArrayList<>();
    private final long rows;
    private final BufferPool<RowGroupReader.Buffers> buffers = new BufferPool<>(RowGroupReader.Buffers::new);

    /** Reads the footers. Messages call a single file by the label, and each of several by its name. */
    public static ParquetSource open(String label, List<Path> files) {
        List<ParquetFile> all =
                files.size() == 1 ? List.of(readFooter(label, files.get(0))) : readFooters(label, files);
        // Writers often give a file without rows no useful types, so it has no say unless all are empty.
        List<ParquetFile> filled = all.stream().filter(file -> file.rows > 0).toList();
        return new ParquetSource(label, List.copyOf(files), filled.isEmpty() ? all : filled);
    }

    private static ParquetFile readFooter(String name, Path file) {
        try {
            return new ParquetFile(name, file);
        } catch (IOException e) {
            throw IoErrors.unreadable(name, e);
        }
    }

    private static List<ParquetFile> readFooters(String label, List<Path> files) {
        List<ParquetFile> footers = new ArrayList<>();
        try (OrderedTasks<ParquetFile> tasks = new OrderedTasks<>(footers::add)) {
            for (Path file : files) {
                tasks.submit(0, () -> readFooter(String.valueOf(file.getFileName()), file));
            }
            tasks.finish();
            return footers;
        } catch (IOException e) {
            throw IoErrors.unreadable(label, e);
        }
    }

    private ParquetSource(String label, List<Path> files, List<ParquetFile> footers) {
        this.label = label;
        this.files = files;
        fields = commonFields(footers);
        List<Map<String, String>> metadata = new ArrayList<>();
        long total = 0;
        for (ParquetFile file : footers) {
            metadata.add(file.metadata);
            for (RowGroup group : file.footer.getRow_groups()) {
                if (group.getNum_rows() > 0) {
                    groups.add(new InputGroup(file, group, total));
                    total += group.getNum_rows();
                }
            }
        }
        rows = total;
        schema = new Schema(fields.fields(), KeptMetadata.common(metadata));
    }

    private static CommonFields commonFields(List<ParquetFile> footers) {
        ParquetFile current = footers.get(0);
        try {
            CommonFields common = new CommonFields(current);
            for (ParquetFile file : footers.subList(1, footers.size())) {
                current = file;
                common.add(file);
            }
            return common;
        } catch (IOException e) {
            throw IoErrors.unreadable(current.label, e);
        }
    }

    /** Judged by the first page, since a writer gives checksums to all of a file's pages or to none. */
    public boolean hasChecksums() {
        if (groups.isEmpty()) {
            return false;
        }
        InputGroup first = groups.get(0);
        try (FileChannel channel = first.file.open()) {
            PageHeader page = new PageReader(channel, first.chunk(0), first.file.dataEnd, new Bytes()).nextHeader();
            return page != null && page.isSetCrc();
        } catch (IOException e) {
            throw IoErrors.unreadable(label, e);
        }
    }

    public List<Path> files() {
        return files;
    }

    @Override
    public String label() {
        return label;
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public long rows() {
        return rows;
    }

    @Override
    public List<Split> splits() {
        return groups.stream().map(this::split).toList();
    }

    private Split split(InputGroup group) {
        return (projection, allocator) ->
                new RowGroupReader(group, projection.fields(), projection.schemaOf(this), allocator, buffers);
    }

    /** Each row's number in the source, from 0. */
    @Override
    public List<Field> lineage() {
        return List.of(ROW_NUMBER);
    }

    CommonFields fields() {
        return fields;
    }

    /** The row groups that have rows, in order. */
    List<InputGroup> groups() {
        return groups;
    }

    /** The dictionary that a field without children has in the first row group, if it has one. */
    @Nullable
    Values firstDictionary(int position) throws IOException {
        if (groups.isEmpty()) {
            return null;
        }
        InputGroup group = groups.get(0);
        ParquetField field = group.file.fields.get(position);
        try (FileChannel channel = group.file.open()) {
            return new ColumnReader(group, channel, field, field.root().column(), new ColumnReader.Buffers(new Bytes()))
                    .readDictionary();
        }
    }
}
