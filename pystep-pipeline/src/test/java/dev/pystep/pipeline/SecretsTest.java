package dev.pystep.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SecretsTest {
    private static final int[] LETTERS =
            "abxu25FZ09 +/=&%'\"\\\té€😀".codePoints().toArray();

    private static String url(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    private static String json(String text) {
        return text.chars()
                .mapToObj(c -> c == '\t'
                        ? "\\t"
                        : c > 127
                                ? String.format(Locale.ROOT, "\\u%04x", c)
                                : ("\"\\/".indexOf(c) < 0 ? "" : "\\") + (char) c)
                .collect(Collectors.joining());
    }

    private static Secrets holding(String secret) {
        Secrets secrets = new Secrets();
        secrets.add(secret);
        return secrets;
    }

    @Test
    void everyEscapedFormIsMaskedWhole() {
        Random random = new Random(14);
        List<UnaryOperator<String>> forms = List.of(
                text -> text,
                SecretsTest::url,
                SecretsTest::json,
                text -> url(text).replace("+", "%20"),
                text -> url(url(text)),
                text -> json(json(text)),
                text -> url(json(text)),
                text -> url(Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
        for (int round = 0; round < 2_000; round++) {
            int[] letters = random.ints(1 + random.nextInt(20), 0, LETTERS.length)
                    .map(at -> LETTERS[at])
                    .toArray();
            String secret = "k" + new String(letters, 0, letters.length) + "y";
            Secrets secrets = holding(secret);
            for (UnaryOperator<String> form : forms) {
                assertThat(secrets.mask("<" + form.apply(secret) + ">"))
                        .as(form.apply(secret))
                        .isEqualTo("<***>");
            }
        }
    }

    @Test
    void base64IsMaskedWhereverTheSecretStarts() {
        Secrets secrets = holding("hunter2>>?");
        for (String user : List.of("a:", "ab:", "abc:")) {
            String header = Base64.getUrlEncoder().encodeToString((user + "hunter2>>?" + user).getBytes(UTF_8));
            assertThat(secrets.mask(header)).matches(".{3,6}\\*\\*\\*.{3,9}");
        }
    }

    @Test
    void aSecretThatWasCutShortIsMasked() {
        Secrets secrets = holding("sk/live-0123456789");
        assertThat(secrets.mask("key sk/live-01")).isEqualTo("key ***");
        assertThat(secrets.mask("'sk/l...789'")).isEqualTo("'***...***'");
        assertThat(secrets.mask("sk%2Fli%7…")).isEqualTo("***%7…");
    }

    @Test
    void otherTextStays() {
        String text = "Loading... 100% of C:\\temp\\sk/l, é € 😀 live-01";
        assertThat(holding("sk/live-0123456789").mask(text)).isEqualTo(text);
    }
}
