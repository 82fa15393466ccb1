package dev.pystep.io.storage;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Finds files that were joined, as with {@code cat}, although their format ends in a footer. A reader would apply the
 * last file's footer to the first file's data.
 */
public final class Concatenation {
    private Concatenation() {}

    /**
     * Looks for the place where one file's closing magic meets the next one's opening magic. The last footer cannot
     * account for the earlier files' bytes, so that place lies within the first {@code unaccounted} bytes.
     */
    public static void check(InputStream file, long unaccounted, String magic, String format) throws IOException {
        byte[] seam = magic.repeat(2).getBytes(StandardCharsets.US_ASCII);
        byte[] window = new byte[seam.length];
        InputStream bytes = new BufferedInputStream(file);
        int next;
        for (long at = 0; at < unaccounted + magic.length() && (next = bytes.read()) >= 0; at++) {
            System.arraycopy(window, 1, window, 0, window.length - 1);
            window[window.length - 1] = (byte) next;
            if (Arrays.equals(window, seam)) {
                throw refusal(format);
            }
        }
    }

    static IOException refusal(String format) {
        return new IOException("it is several " + format + " files joined into one, which that format does not allow");
    }
}
