package dev.pystep.io.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ByteBuilderTest {
    @Test
    void digitsAreThoseThatJavaPrints() {
        Random random = new Random(1);
        for (int round = 0; round < 100_000; round++) {
            long number = random.nextLong() >>> (1 + random.nextInt(63));
            int width = 1 + random.nextInt(12);
            ByteBuilder out = new ByteBuilder().putDigits(number, width);
            String plain = Long.toString(number);
            assertThat(new String(out.array(), 0, out.length(), StandardCharsets.US_ASCII))
                    .isEqualTo("0".repeat(Math.max(0, width - plain.length())) + plain);
        }
    }
}
