package dev.pystep.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.BitSet;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values that no message, log or report may show. Reading a pipeline fills it. Any thread may use it.
 *
 * <p>Scripts and libraries escape, encode and shorten what they print. So a text is searched with its escapes undone, for each secret
 * and its Base64 forms, and for parts of them too.
 */
public final class Secrets implements Serializable {
    private static final long serialVersionUID = 2L;

    /** So many bytes of a secret in a row are masked wherever they stand. */
    private static final int PART = 8;

    /** Beside an ellipsis, a secret's start or end is masked from this length on. */
    private static final int CUT_PART = 3;

    /** A shorter form in Base64 would be found in any text. */
    private static final int SHORTEST_BASE64 = 4;

    /** In UTF-8, after whatever the cut has left of an escape. */
    private static final Pattern ELLIPSIS =
            Pattern.compile("(?:%\\p{XDigit}?|\\\\+(?:[xuU]\\p{XDigit}{0,7})?)?(?:\\.\\.\\.|\u00e2\u0080\u00a6)");

    /** Each holds bytes, one to a character. */
    private final Set<String> shortForms = ConcurrentHashMap.newKeySet();

    private final Set<String> parts = ConcurrentHashMap.newKeySet();
    private final Set<String> starts = ConcurrentHashMap.newKeySet();
    private final Set<String> ends = ConcurrentHashMap.newKeySet();

    public void add(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            add(map.values());
        } else if (value instanceof Collection<?> items) {
            items.forEach(this::add);
        } else if (value != null && !value.toString().isBlank()) {
            addBase64(value.toString().getBytes(UTF_8));
            // Logs come line by line.
            value.toString().lines().filter(line -> !line.isBlank()).forEach(this::addText);
        }
    }

    /** As it is written there, and as it is meant. */
    public void addFromUrl(String written) {
        add(written);
        if (written.matches("([^%]|%\\p{XDigit}{2})*+")) {
            add(URLDecoder.decode(written, UTF_8));
        }
    }

    /** Base64 takes three bytes at a time, so a secret within a longer text has three forms. */
    private void addBase64(byte[] secret) {
        for (Base64.Encoder encoder : new Base64.Encoder[] {Base64.getEncoder(), Base64.getUrlEncoder()}) {
            addText(encoder.encodeToString(secret));
            for (int before = 0; before < 3; before++) {
                byte[] shifted = new byte[before + secret.length];
                System.arraycopy(secret, 0, shifted, before, secret.length);
                // Only the characters that no neighbour of the secret has a share in.
                int from = (8 * before + 5) / 6;
                int to = 8 * shifted.length / 6;
                if (to - from >= SHORTEST_BASE64) {
                    addText(encoder.encodeToString(shifted).substring(from, to));
                }
            }
        }
    }

    private void addText(String text) {
        Unescaped.stagesOf(text).forEach(stage -> addForm(stage.bytes()));
    }

    private void addForm(String bytes) {
        if (bytes.length() < PART && !bytes.isEmpty()) {
            shortForms.add(bytes);
        }
        for (int at = 0; at + PART <= bytes.length(); at++) {
            parts.add(bytes.substring(at, at + PART));
        }
        for (int length = CUT_PART; length < Math.min(PART, bytes.length()); length++) {
            starts.add(bytes.substring(0, length));
            ends.add(bytes.substring(bytes.length() - length));
        }
    }

    public String mask(String text) {
        if (parts.isEmpty() && shortForms.isEmpty()) {
            return text;
        }
        BitSet hidden = new BitSet();
        Unescaped.stagesOf(text).forEach(stage -> find(stage, hidden));
        StringBuilder masked = new StringBuilder();
        int at = 0;
        for (int start; (start = hidden.nextSetBit(at)) >= 0; at = hidden.nextClearBit(start)) {
            masked.append(text, at, start).append("***");
        }
        return masked.append(text, at, text.length()).toString();
    }

    private void find(Unescaped text, BitSet hidden) {
        String bytes = text.bytes();
        for (String form : shortForms) {
            for (int at = bytes.indexOf(form); at >= 0; at = bytes.indexOf(form, at + 1)) {
                text.mark(at, at + form.length(), hidden);
            }
        }
        for (int at = 0; at + PART <= bytes.length(); at++) {
            if (parts.contains(bytes.substring(at, at + PART))) {
                text.mark(at, at + PART, hidden);
            }
        }
        for (Matcher cut = ELLIPSIS.matcher(bytes); cut.find(); ) {
            for (int length = CUT_PART; length < PART; length++) {
                int from = cut.start() - length;
                if (from >= 0 && starts.contains(bytes.substring(from, cut.start()))) {
                    text.mark(from, cut.start(), hidden);
                }
                int to = cut.end() + length;
                if (to <= bytes.length() && ends.contains(bytes.substring(cut.end(), to))) {
                    text.mark(cut.end(), to, hidden);
                }
            }
        }
    }
}
