package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.ScriptFailure;
import java.util.List;

/** Why the rows of a batch from {@code start} and up to {@code end} failed. The line is 0 if it is not known. */
record Failure(int start, int end, String type, String message, int line, String traceback) {
    /** From the form in which it travels. */
    static Failure of(JsonNode json) {
        return new Failure(
                json.path(0).asInt(-1),
                json.path(1).asInt(-1),
                json.path(2).asText(),
                json.path(3).asText(),
                json.path(4).asInt(),
                json.path(5).asText());
    }

    List<Object> described() {
        return List.of(start, end, type, message, line, traceback);
    }

    /** The same without its rows. */
    List<Object> cause() {
        return described().subList(2, 6);
    }

    int rows() {
        return end - start;
    }

    Failure over(int first, int after) {
        return new Failure(first, after, type, message, line, traceback);
    }

    Failure adding(String words) {
        return new Failure(start, end, type, message + words, line, traceback);
    }

    ScriptFailure at(String step, long row) {
        return new ScriptFailure(step, row, line, type, message, traceback);
    }
}
