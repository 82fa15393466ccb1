package dev.pystep.io.storage;

import com.jcraft.jsch.SftpATTRS;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** An output to an SFTP server. It is uploaded under a hidden name beside its target, and renamed into place. */
final class StagedUpload implements StagedOutput {
    private static final int MODE_BITS = 0777;
    private static final int OWNER_WRITE = 0200;
    private static final int GROUP_WRITE = 0020;
    private static final int OTHERS_WRITE = 0002;

    private final TempFolder local = TempFolder.create();
    private final Sftp server;
    private final Deque<String> newFolders = new ArrayDeque<>();
    private String target = "";
    private String upload = "";
    private String backup = "";
    private @Nullable String privateFolder;
    private boolean holdsOnlyCopy;
    private volatile boolean closed;

    StagedUpload(String url) {
        server = new Sftp(url);
    }

    /** For a file that exists, this tries with an empty file whether a new one could take over its permissions. */
    static void check(String url) throws IOException {
        if (!url.startsWith("sftp:")) {
            throw new IOException("a URL of this kind can only be read. An output can be a path or an sftp: URL"
                    + (url.matches("(?s)(gz|bz2):.*") ? ", and is compressed if its name ends in .gz" : ""));
        }
        try (StagedUpload trial = new StagedUpload(url)) {
            trial.begin();
        }
    }

    @Override
    public Path file() {
        return local.path().resolve("output");
    }

    @Override
    public synchronized void prepare() throws IOException {
        requireOpen();
        begin();
        try (InputStream content = new ProxyInputStream(Files.newInputStream(file())) {
            @Override
            protected void beforeRead(int length) throws IOException {
                requireOpen();
            }
        }) {
            server.put(content, upload);
        }
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new InterruptedIOException("the run was interrupted");
        }
    }

    /** Chooses the hidden names. If the target exists, this also makes the upload, empty and with its permissions. */
    private void begin() throws IOException {
        target = server.realPath();
        SftpATTRS old = replaceable();
        List<String> missing = missingFolders();
        String hidden =
                Sftp.child(Sftp.parent(missing.isEmpty() ? target : missing.get(0)), ".pystep-" + UUID.randomUUID());
        // JSch cannot give a file its mode as it creates it. The folder keeps others from opening it before it has one.
        if (old != null && succeeds(() -> server.mkdir(hidden))) {
            privateFolder = hidden;
            succeeds(() -> server.chmod(hidden, 02700));
        }
        upload = hidden + (privateFolder == null ? ".new" : "/new");
        backup = hidden + (privateFolder == null ? ".old" : "/old");
        if (old != null) {
            server.put(InputStream.nullInputStream(), upload);
            copyPermissions(old);
        }
    }

    /** The target's attributes, or null if it does not exist. */
    private @Nullable SftpATTRS replaceable() throws IOException {
        SftpATTRS old = server.lstat(target);
        if (old != null && !old.isReg()) {
            throw new IOException(old.isDir() ? "it is a folder" : "it is not a regular file");
        }
        if (old != null && (old.getPermissions() & OWNER_WRITE) == 0) {
            throw new IOException("it is read-only");
        }
        return old;
    }

    /** Those above the target, outermost first. */
    private List<String> missingFolders() throws IOException {
        List<String> missing = new ArrayList<>();
        for (String folder = Sftp.parent(target);
                !folder.equals("/") && !server.exists(folder);
                folder = Sftp.parent(folder)) {
            missing.add(0, folder);
        }
        return missing;
    }

    /** Judges by the result, since some servers refuse a request that would change nothing and others ignore one. */
    private void copyPermissions(SftpATTRS old) throws IOException {
        int mode = old.getPermissions() & MODE_BITS;
        succeeds(() -> server.chgrp(upload, old.getGId()));
        succeeds(() -> server.chown(upload, old.getUId()));
        succeeds(() -> server.chmod(upload, mode));
        SftpATTRS made = server.lstat(upload);
        String advice = ". Remove it first, or choose another name";
        if (made == null || (made.getPermissions() & MODE_BITS) != mode) {
            throw new IOException(
                    "the server does not let a new file have its mode, " + Integer.toOctalString(mode) + advice);
        }
        boolean sameGroup = made.getGId() == old.getGId();
        if (made.getUId() != old.getUId() && (mode & (sameGroup ? GROUP_WRITE : OTHERS_WRITE)) == 0) {
            throw new IOException("it is read-only for this user");
        }
        boolean groupMatters = ((mode >> 3) & 7) != (mode & 7);
        if (!sameGroup && groupMatters) {
            throw new IOException(
                    "the server does not let a new file have its group, which decides who may read it" + advice);
        }
    }

    @Override
    public synchronized void commit() throws IOException {
        boolean replaces = replaceable() != null;
        for (String folder : missingFolders()) {
            server.mkdir(folder);
            newFolders.push(folder);
        }
        // With a hard link for a backup, there is no moment at which the target is missing.
        if (replaces && !(server.renamesAtomically() && succeeds(() -> server.hardLink(target, backup)))) {
            server.rename(target, backup);
        }
        server.rename(upload, target);
    }

    @Override
    public boolean canUndo() {
        return true;
    }

    /** Goes by what is on the server, since a request may have been carried out although its answer was lost. */
    @Override
    public synchronized void undo() throws IOException {
        try {
            boolean committed = !server.exists(upload) && server.exists(target);
            boolean hasBackup = server.exists(backup);
            if (committed && !(hasBackup && server.renamesAtomically())) {
                server.remove(target);
            }
            if (hasBackup && (committed || !server.exists(target))) {
                server.rename(backup, target);
            }
        } catch (IOException e) {
            holdsOnlyCopy = true;
            throw new IOException(e.getMessage() + ". If an old file was replaced, it is at " + backup, e);
        }
        newFolders.forEach(folder -> succeeds(() -> server.rmdir(folder)));
    }

    @Override
    public void close() {
        // This ends an upload that is under way, which holds the lock.
        closed = true;
        synchronized (this) {
            if (!upload.isEmpty()) {
                // The first request may only find out that the connection has broken.
                if (!succeeds(this::clear)) {
                    succeeds(this::clear);
                }
                upload = "";
            }
            server.close();
            local.close();
        }
    }

    private void clear() throws IOException {
        for (String path : holdsOnlyCopy ? List.of(upload) : List.of(upload, backup)) {
            if (server.exists(path)) {
                server.remove(path);
            }
        }
        if (privateFolder != null && !holdsOnlyCopy) {
            server.rmdir(privateFolder);
        }
    }

    /** For requests that a server is free to refuse. */
    private static boolean succeeds(IORunnable request) {
        try {
            request.run();
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
