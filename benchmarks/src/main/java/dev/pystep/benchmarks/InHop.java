package dev.pystep.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hop.core.HopEnvironment;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.RowMeta;
import org.apache.hop.core.row.value.ValueMetaInteger;
import org.apache.hop.core.row.value.ValueMetaNumber;
import org.apache.hop.core.row.value.ValueMetaString;
import org.apache.hop.core.xml.XmlHandler;
import org.apache.hop.metadata.serializer.memory.MemoryMetadataProvider;
import org.apache.hop.pipeline.Pipeline;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.RowProducer;
import org.apache.hop.pipeline.engines.local.LocalPipelineEngine;
import org.apache.hop.pipeline.transform.RowAdapter;

/** Prints the seconds and the checksum of a warm Hop pipeline with one transform between a source and a sink. */
public final class InHop {
    private InHop() {}

    /** "nothing", "pystep" or "cpython"; the script; the rows. */
    public static void main(String[] arguments) throws Exception {
        HopEnvironment.init();
        String script = Files.readString(Path.of(arguments[1]));
        // A call that the compiler does not follow keeps the script in CPython.
        String settings = "<mode>cell</mode>"
                + XmlHandler.addTagValue(
                        "script", script + (arguments[0].equals("cpython") ? "\ndef init(): pass\n" : ""))
                + "<fields><field><name>net</name><type>Number</type></field></fields>";
        String xml = "<pipeline><info><name>net</name></info><order>" + hop("in", "work") + hop("work", "out")
                + "</order>" + transform("in", "Injector", "")
                + transform("work", arguments[0].equals("nothing") ? "Dummy" : "PystepPython", settings)
                + transform("out", "Dummy", "") + "</pipeline>";
        int rows = Integer.parseInt(arguments[2]);
        run(xml, rows / 5);
        long start = System.nanoTime();
        double checksum = run(xml, rows);
        System.err.println("[" + (System.nanoTime() - start) / 1e9 + ", " + checksum + "]");
        System.exit(0);
    }

    private static String hop(String from, String to) {
        return "<hop><from>" + from + "</from><to>" + to + "</to><enabled>Y</enabled></hop>";
    }

    private static String transform(String name, String type, String settings) {
        return "<transform><name>" + name + "</name><type>" + type + "</type><copies>1</copies>" + settings
                + "</transform>";
    }

    private static double run(String xml, int rows) throws HopException {
        Pipeline pipeline = new LocalPipelineEngine(
                new PipelineMeta(XmlHandler.loadXmlString(xml, "pipeline"), new MemoryMetadataProvider()));
        pipeline.prepareExecution();
        RowProducer source = pipeline.addRowProducer("in", 0);
        double[] sum = {0};
        pipeline.getTransform("out", 0).addRowListener(new RowAdapter() {
            @Override
            public void rowReadEvent(IRowMeta fields, Object[] row) {
                sum[0] += fields.size() > 12
                        ? (Double) row[12]
                        : (Double) row[0] * (Long) row[1] * (1 - (row[2] == null ? 0 : (Double) row[2]));
            }
        });
        pipeline.startThreads();
        IRowMeta fields = new RowMeta();
        List.of(new ValueMetaNumber("price"), new ValueMetaInteger("qty"), new ValueMetaNumber("discount"))
                .forEach(fields::addValueMeta);
        IntStream.range(3, 12).forEach(at -> fields.addValueMeta(new ValueMetaString("text" + at)));
        for (long n = 0; n < rows; n++) {
            source.putRow(fields, new Object[] {
                n % 49_900 / 100.0,
                1 + n % 19,
                n % 10 == 0 ? null : n % 31 / 100.0,
                "a",
                "b",
                "c",
                "d",
                "e",
                "f",
                "g",
                "h",
                "i"
            });
        }
        source.finished();
        pipeline.waitUntilFinished();
        return sum[0];
    }
}
