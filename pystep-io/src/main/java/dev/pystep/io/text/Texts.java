package dev.pystep.io.text;

import dev.pystep.io.Utf8;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** Bytes as text. */
public final class Texts {
    public static final int MAX_VALUE_BYTES = 64 << 20;
    public static final String NOT_VALID =
            "is not valid in the file's `encoding`: set that, for example to windows-1252";

    /** Stands for bytes that were not valid. Unicode reserves it for such uses within a program. */
    private static final String INVALID = "\uFDD0";

    private final CharsetDecoder utf8 = StandardCharsets.UTF_8.newDecoder();
    private final CharBuffer scratch = CharBuffer.allocate(4096);

    private final boolean recoded;

    /** Checks text that was UTF-8 from the start, or that {@link #asUtf8} has {@code recoded}. */
    Texts(boolean recoded) {
        this.recoded = recoded;
    }

    static BOMInputStream marked(InputStream bytes) throws IOException {
        return BOMInputStream.builder()
                .setInputStream(bytes)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
    }

    /** That of the byte-order mark, else the given one, else UTF-8. */
    static Charset charsetOf(BOMInputStream marked, @Nullable Charset encoding) throws IOException {
        return marked.hasBOM()
                ? Charset.forName(marked.getBOMCharsetName())
                : Objects.requireNonNullElse(encoding, StandardCharsets.UTF_8);
    }

    /** Leaves what is not valid for {@link #isValid} to find, line by line. The decoder would throw a whole buffer early. */
    static InputStream asUtf8(BOMInputStream marked, Charset charset) throws IOException {
        if (charset.equals(StandardCharsets.UTF_8)) {
            return marked;
        }
        CharsetDecoder decoder = charset.newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE)
                .replaceWith(INVALID);
        return ReaderInputStream.builder()
                .setReader(new InputStreamReader(marked, decoder))
                .setCharset(StandardCharsets.UTF_8)
                .get();
    }

    /** A whole script or pipeline. */
    public static String read(InputStream bytes) throws IOException {
        BOMInputStream marked = marked(bytes);
        Charset charset = charsetOf(marked, null);
        byte[] all = asUtf8(marked, charset).readAllBytes();
        if (!new Texts(!charset.equals(StandardCharsets.UTF_8)).isValid(ByteBuffer.wrap(all))) {
            throw new IOException("save it as UTF-8");
        }
        return new String(all, StandardCharsets.UTF_8);
    }

    public boolean isValid(byte[] bytes, int from, int to) {
        // The faster check reads whole words, and so a little past the end.
        return (recoded || bytes.length - to < Long.BYTES)
                ? isValid(ByteBuffer.wrap(bytes, from, to - from))
                : Utf8.isValid(bytes, from, to);
    }

    public boolean isValid(ByteBuffer bytes) {
        CoderResult result;
        utf8.reset();
        boolean marked = false;
        do {
            result = utf8.decode(bytes, scratch.clear(), true);
            for (int at = 0; recoded && at < scratch.position(); at++) {
                marked |= scratch.get(at) == INVALID.charAt(0);
            }
        } while (result.isOverflow());
        return !result.isError() && !marked;
    }

    /** With each byte that is not valid written as \\xNN. */
    public String escaped(ByteBuffer bytes) {
        StringBuilder text = new StringBuilder();
        while (bytes.hasRemaining()) {
            boolean wrong = utf8.reset().decode(bytes, scratch.clear(), true).isError();
            text.append(scratch.flip()).append(wrong ? String.format("\\x%02x", bytes.get()) : "");
        }
        return text.toString();
    }
}
