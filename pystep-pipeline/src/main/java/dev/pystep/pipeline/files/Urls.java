package dev.pystep.pipeline.files;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.vfs2.Capability;
import org.apache.commons.vfs2.FileObject;
import org.apache.commons.vfs2.FileSystemException;
import org.apache.commons.vfs2.FileSystemOptions;
import org.apache.commons.vfs2.impl.StandardFileSystemManager;
import org.apache.commons.vfs2.provider.http5.Http5FileSystemConfigBuilder;
import org.apache.commons.vfs2.provider.sftp.IdentityInfo;
import org.apache.commons.vfs2.provider.sftp.SftpFileSystemConfigBuilder;

/** Files that are not on this machine, or are within others, through Commons VFS. */
public final class Urls {
    private static final Pattern URL =
            Pattern.compile("(?is)[a-z][a-z0-9+.-]+://.*|(file|zip|jar|tar|tgz|tbz2|gz|bz2):.*");
    private static final String LOGIN = "(?<=://)[^/?]*@";
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private Urls() {}

    public static boolean isUrl(String text) {
        return URL.matcher(text).matches();
    }

    /** Without what may be secret: a login, and the query. */
    public static String label(String url) {
        return url.replaceFirst(LOGIN, "").replaceFirst("\\?.*", "");
    }

    /** The text of its password, if it has one. */
    public static Optional<String> password(String url) {
        Matcher found = Pattern.compile("://[^/:@]*:([^/]*)@").matcher(url);
        return found.find() ? Optional.of(found.group(1)) : Optional.empty();
    }

    /** Uses a file, which is closed afterwards with its connection. */
    public interface Use<T> {
        T of(FileObject file) throws IOException;
    }

    public static <T> T with(String url, Use<T> use) throws IOException {
        try (StandardFileSystemManager files = new StandardFileSystemManager()) {
            files.init();
            for (String scheme : List.of("http", "https", "http5", "http5s")) {
                files.removeProvider(scheme);
                files.addProvider(scheme, new WebProvider(scheme.endsWith("s"), url));
            }
            String scheme = url.substring(0, url.indexOf(':'));
            if (!files.hasProvider(scheme)) {
                throw new IOException("there is no provider for " + scheme
                        + ": URLs. Name one's jars, for Commons VFS, in PYSTEP_CLASSPATH");
            }
            // The HTTP client refuses a URL that has a login.
            try (FileObject file = files.resolveFile(
                    url.matches("(?s)(\\w+:)?http.*") ? url.replaceFirst(LOGIN, "") : url, options())) {
                return use.of(file);
            }
        } catch (FileSystemException e) {
            throw new IOException(explain(e, url), e);
        }
    }

    private static String explain(FileSystemException failure, String url) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        String why = String.valueOf(
                cause instanceof UnknownHostException ? "there is no host " + cause.getMessage() : cause.getMessage());
        String query = url.replaceFirst("[^?]*", "");
        why = query.isEmpty() ? why : why.replace(query, "");
        return why
                + (why.contains("HostKey")
                        ? ". The server's key must be in ~/.ssh/known_hosts: connect once with ssh"
                        : "");
    }

    private static FileSystemOptions options() throws FileSystemException {
        FileSystemOptions options = new FileSystemOptions();
        Http5FileSystemConfigBuilder http = Http5FileSystemConfigBuilder.getInstance();
        http.setConnectionTimeout(options, PATIENCE);
        http.setSoTimeout(options, PATIENCE);
        SftpFileSystemConfigBuilder sftp = SftpFileSystemConfigBuilder.getInstance();
        File ssh = new File(Objects.requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")), ".ssh");
        // By default any server would be trusted, and handed the password.
        sftp.setStrictHostKeyChecking(options, "yes");
        sftp.setKnownHosts(options, new File(ssh, "known_hosts"));
        sftp.setIdentityProvider(
                options,
                Stream.of("id_ed25519", "id_ecdsa", "id_rsa")
                        .map(name -> new File(ssh, name))
                        .filter(File::isFile)
                        .map(IdentityInfo::new)
                        .toArray(IdentityInfo[]::new));
        sftp.setUserDirIsRoot(options, false);
        sftp.setDisableDetectExecChannel(options, true);
        sftp.setConnectTimeout(options, PATIENCE);
        sftp.setSessionTimeout(options, PATIENCE);
        return options;
    }

    /** Reads what a URL names. */
    public interface Reading<T> {
        T of(InputStream bytes) throws IOException;
    }

    public static <T> T read(String url, Reading<T> reading) throws IOException {
        return with(url, file -> {
            if (!file.isFile()) {
                throw new IOException(file.exists() ? "it is a folder" : "there is no such file");
            }
            try (InputStream bytes = file.getContent().getInputStream()) {
                return reading.of(bytes);
            }
        });
    }

    public static void download(String url, Path target) throws IOException {
        read(url, bytes -> Files.copy(bytes, target));
    }

    public static void requireWritable(String url) throws IOException {
        if (url.matches("(?is)(https?|zip|jar|tar|tgz|tbz2):.*")
                || !with(url, file -> file.getFileSystem().hasCapability(Capability.WRITE_CONTENT))) {
            throw new IOException("a URL of this kind can only be read");
        }
    }

    /** Under another name at first, so that a broken connection leaves the target whole. */
    static void upload(Path source, String url) throws IOException {
        with(url, target -> {
            try (FileObject staged = target.getParent().resolveFile(".pystep-" + UUID.randomUUID())) {
                try {
                    try (OutputStream bytes = staged.getContent().getOutputStream()) {
                        Files.copy(source, bytes);
                    }
                    staged.moveTo(target);
                } finally {
                    staged.delete();
                }
            }
            return target;
        });
    }
}
