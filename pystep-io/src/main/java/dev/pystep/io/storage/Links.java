package dev.pystep.io.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/** Symbolic links on this machine, followed one at a time, since {@link Path#toRealPath} needs the file to exist. */
final class Links {
    /** As many as Linux follows before it takes them for a loop. */
    static final int MOST = 40;

    private Links() {}

    /** Where the path leads. The result has a link in it only if links form a loop, or if it names a descriptor. */
    static Path follow(Path path) {
        Path absolute = path.toAbsolutePath();
        Path root = Objects.requireNonNull(absolute.getRoot());
        Deque<Path> names = new ArrayDeque<>();
        absolute.forEach(names::add);
        Path reached = root;
        for (int followed = 0; !names.isEmpty(); ) {
            Path next = reached.resolve(names.pop()).normalize();
            boolean isEnd = followed == MOST || (names.isEmpty() && Descriptors.isDescriptor(next));
            if (isEnd || !Files.isSymbolicLink(next)) {
                reached = next;
                continue;
            }
            try {
                Path target = Files.readSymbolicLink(next);
                for (int at = target.getNameCount() - 1; at >= 0; at--) {
                    names.push(target.getName(at));
                }
                reached = target.isAbsolute() ? root : reached;
                followed++;
            } catch (IOException removedMeanwhile) {
                reached = next;
            }
        }
        return reached;
    }
}
