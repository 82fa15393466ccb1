package dev.pystep;

import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Seeded types and values, with a bias towards the edges. */
final class RandomData {
    static final List<String> SCALARS = List.of(("boolean int8 int16 int32 integer uint8 uint16 uint32 uint64 double"
                    + " float32 decimal(38,9) decimal(3,0) string string(8) binary json numeric uuid date time time_ns duration"
                    + " duration_ns timestamp timestamp_ns timestamptz timestamptz_ns")
            .split(" "));
    private static final List<Double> DOUBLES =
            List.of(Double.NaN, -0.0, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MAX_VALUE, 0.1);
    private static final List<String> PIECES = List.of("a", "é", "😀", "\0", "\n", ",", "\"", "\\", " ");
    private static final List<String> JSON = List.of("1", "\"é\"", "[1.5,null]", "{\"a\":{\"b\":[true]}}", "{}");

    private final Random dice;

    RandomData(long seed) {
        dice = new Random(seed);
    }

    int below(int bound) {
        return dice.nextInt(bound);
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    String nestedType(int depth) {
        if (depth == 0) {
            return oneOf(SCALARS);
        }
        return switch (below(3)) {
            case 0 -> "list<" + nestedType(depth - 1) + ">";
            case 1 -> "map<" + oneOf(List.of("string", "integer", "date")) + ", " + nestedType(depth - 1) + ">";
            default -> "struct<a: " + nestedType(depth - 1) + ", \"b c\": " + nestedType(below(depth)) + ">";
        };
    }

    List<Object> column(ValueType type, int rows) {
        int nullsInTen = oneOf(List.of(0, 2, 2, 10));
        List<Object> values = new ArrayList<>();
        while (values.size() < rows) {
            values.add(below(10) < nullsInTen ? null : value(type));
        }
        return values;
    }

    private Object value(ValueType type) {
        int bits = 8 * type.layout().width();
        return switch (type.kind()) {
            case BOOLEAN -> dice.nextBoolean();
            case SIGNED ->
                unsigned(bits).subtract(BigInteger.ONE.shiftLeft(bits - 1)).longValueExact();
            case UNSIGNED ->
                bits == 64 ? unsigned(63).setBit(63) : (Object) unsigned(bits).longValueExact();
            case FLOAT -> floating(bits);
            case DECIMAL -> {
                BigInteger digits =
                        unsigned(128).mod(BigInteger.TEN.pow(type.decimal().getPrecision()));
                yield new BigDecimal(
                        dice.nextBoolean() ? digits : digits.negate(),
                        type.decimal().getScale());
            }
            case STRING ->
                IntStream.range(0, below(4)).mapToObj(i -> oneOf(PIECES)).collect(Collectors.joining());
            case NUMERIC -> BigDecimal.valueOf(dice.nextLong(), below(60)).toString();
            case JSON -> oneOf(JSON);
            case BINARY -> below(4) == 0 ? new byte[0] : unsigned(24).toByteArray();
            case UUID -> new UUID(dice.nextLong(), dice.nextLong());
            case DATE -> LocalDate.ofEpochDay(within(-719_162, 2_932_896));
            case TIME -> LocalTime.ofNanoOfDay(within(0, 86_400_000_000_000L / type.nanos() - 1) * type.nanos());
            case DURATION -> span(type);
            case TIMESTAMP -> LocalDateTime.ofInstant(Instant.EPOCH.plus(span(type)), ZoneOffset.UTC);
            case INSTANT -> Instant.EPOCH.plus(span(type));
            case LIST -> column(type.children().get(0), below(4));
            case STRUCT, MAP -> entries(type);
            case OPAQUE -> throw new AssertionError(type);
        };
    }

    private Object floating(int bits) {
        double value = dice.nextBoolean() ? oneOf(DOUBLES) : dice.nextGaussian();
        return bits == 64 ? value : (double) (float) value;
    }

    private Map<Object, Object> entries(ValueType type) {
        Map<Object, Object> entries = new LinkedHashMap<>();
        if (type.members().equals(type.children())) {
            type.children()
                    .forEach(child -> entries.put(
                            child.field().getName(), column(child, 1).get(0)));
        } else {
            column(type.members().get(1), below(3))
                    .forEach(each -> entries.put(value(type.members().get(0)), each));
        }
        return entries;
    }

    /** From the epoch to a moment that Python can hold in any zone. */
    private Duration span(ValueType type) {
        return type.nanos() == 1
                ? Duration.ofNanos(within(Long.MIN_VALUE + 1, Long.MAX_VALUE - 1))
                : Duration.ofNanos(1000).multipliedBy(within(-62_135_000_000_000_000L, 253_402_000_000_000_000L));
    }

    private long within(long least, long most) {
        return oneOf(List.of(least, most, dice.nextLong(least, most), dice.nextLong(least, most)));
    }

    private BigInteger unsigned(int bits) {
        BigInteger most = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
        return oneOf(List.of(BigInteger.ZERO, most, new BigInteger(bits, dice), new BigInteger(bits, dice)));
    }
}
