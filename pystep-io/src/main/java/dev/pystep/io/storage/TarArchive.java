package dev.pystep.io.storage;

import dev.pystep.io.IoErrors;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/** A tar archive, or several that were concatenated. */
final class TarArchive extends TarArchiveInputStream {
    private TarArchive(InputStream bytes) {
        super(new BufferedInputStream(bytes, 1 << 16));
    }

    /** Reads on to the end, where the name may occur again, and where compressed data has its checksum. */
    static <T> T read(InputStream bytes, String name, Urls.Reading<T> reading) throws IOException {
        try (TarArchive archive = new TarArchive(bytes)) {
            List<T> results = new ArrayList<>();
            int found = 0;
            for (TarArchiveEntry entry; (entry = archive.getNextEntry()) != null; ) {
                if (!entry.isCheckSumOK()) {
                    throw new IOException("the archive is damaged: a header has the wrong checksum");
                }
                if (ArchiveUrl.normalized(entry.getName()).equals(name) && ++found == 1) {
                    // These are the flags of plain, contiguous and sparse files. A link would read as an empty file.
                    if (entry.isDirectory() || "\u000007S".indexOf(entry.getLinkFlag()) < 0) {
                        throw ArchiveUrl.notAFile(entry.isDirectory());
                    }
                    results.add(reading.of(CloseShieldInputStream.wrap(archive)));
                }
            }
            if (found != 1) {
                throw ArchiveUrl.notOneEntry(found);
            }
            return results.get(0);
        }
    }

    /** Skips the zeros that end an archive, since another may follow. Without them, the archive was cut short. */
    @Override
    protected byte @Nullable [] readRecord() throws IOException {
        for (boolean ended = false; ; ended = true) {
            long start = getBytesRead();
            byte[] record = super.readRecord();
            if (record == null && (!ended || getBytesRead() > start)) {
                throw IoErrors.cutShort();
            }
            if (record == null || !isEOFRecord(record)) {
                return record;
            }
        }
    }
}
