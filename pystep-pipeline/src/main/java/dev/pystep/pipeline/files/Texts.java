package dev.pystep.pipeline.files;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** Bytes as text. */
public final class Texts {
    /**
     * Stands for bytes that are not valid, so that whoever reads the text can name their line: an exception from the
     * decoder would come a whole buffer early. No valid text has this half of a surrogate pair on its own.
     */
    private static final char INVALID = '\uDFFF';

    private Texts() {}

    /** In the encoding of the byte-order mark, else the given one, else UTF-8. Check it with {@link #isValid}. */
    public static BufferedReader reader(InputStream bytes, @Nullable Charset encoding) throws IOException {
        BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        Charset charset = marked.hasBOM()
                ? Charset.forName(marked.getBOMCharsetName())
                : Objects.requireNonNullElse(encoding, StandardCharsets.UTF_8);
        CharsetDecoder decoder = charset.newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE)
                .replaceWith(String.valueOf(INVALID));
        return new BufferedReader(new InputStreamReader(marked, decoder));
    }

    public static boolean isValid(String text) {
        for (int at = text.indexOf(INVALID); at >= 0; at = text.indexOf(INVALID, at + 1)) {
            if (at == 0 || !Character.isHighSurrogate(text.charAt(at - 1))) {
                return false;
            }
        }
        return true;
    }

    /** The text that comes next, which is left to be read. */
    static String peek(BufferedReader text, int chars) throws IOException {
        text.mark(chars + 1);
        char[] sample = new char[chars];
        int length = IOUtils.read(text, sample);
        text.reset();
        return new String(sample, 0, length);
    }
}
