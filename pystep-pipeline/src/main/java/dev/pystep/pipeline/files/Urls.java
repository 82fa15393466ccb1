package dev.pystep.pipeline.files;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.vfs2.FileObject;
import org.apache.commons.vfs2.FileSystemException;
import org.apache.commons.vfs2.FileSystemOptions;
import org.apache.commons.vfs2.impl.StandardFileSystemManager;
import org.apache.commons.vfs2.provider.http5.Http5FileSystemConfigBuilder;
import org.apache.commons.vfs2.provider.sftp.IdentityInfo;
import org.apache.commons.vfs2.provider.sftp.SftpFileSystemConfigBuilder;

/** Reads files that are not on this machine, through Commons VFS, and files that are within others. */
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

    /** Undoes percent-encoding, and leaves alone a plus sign or a percent sign that encodes nothing. */
    static String decoded(String text) {
        return URLDecoder.decode(
                text.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), StandardCharsets.UTF_8);
    }

    /** The URL of the outermost archive that this one leads into, or else the URL itself. */
    public static String container(String url) {
        return ArchiveUrl.parse(url).map(inner -> container(inner.archive())).orElse(url);
    }

    /** The path of a {@code file:} URL, or of an absolute path that stands for an archive's URL. */
    public static Optional<Path> localPath(String url) {
        String path = url.replaceFirst("(?i)^file:(//localhost(?=/))?", "");
        try {
            return path.startsWith("/") ? Optional.of(Path.of(decoded(path))) : Optional.empty();
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }

    /** Whether both URLs lead to one file. SFTP URLs of one account are resolved by their server, links included. */
    public static boolean isSameFile(String one, String other) {
        if (one.equals(other) || !one.startsWith("sftp:") || !other.startsWith("sftp:")) {
            return one.equals(other);
        }
        try (Sftp first = new Sftp(one);
                Sftp second = new Sftp(other)) {
            return first.account().equals(second.account()) && first.realPath().equals(second.realPath());
        } catch (IOException e) {
            // Reading or writing the file will report this.
            return false;
        }
    }

    /** Uses a file, and closes it afterwards with its connection. */
    private static <T> T with(String url, IOFunction<FileObject, T> use) throws IOException {
        try (StandardFileSystemManager files = new StandardFileSystemManager()) {
            files.init();
            for (String scheme : List.of("http", "https", "http5", "http5s")) {
                files.removeProvider(scheme);
                files.addProvider(scheme, new WebProvider(scheme.endsWith("s"), url));
            }
            String scheme = url.replaceFirst("(?s):.*", "");
            if (!files.hasProvider(scheme)) {
                throw new IOException("there is no provider for " + scheme
                        + ": URLs. Name one's jars, for Commons VFS, in PYSTEP_CLASSPATH");
            }
            // The HTTP client refuses a URL that has a login.
            try (FileObject file =
                    files.resolveFile(url.matches("(?s)http.*") ? url.replaceFirst(LOGIN, "") : url, options())) {
                return use.apply(file);
            }
        } catch (FileSystemException e) {
            throw new IOException(explain(e, url), e);
        }
    }

    static String explain(Exception failure, String url) {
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

    static FileSystemOptions options() throws FileSystemException {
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
        Optional<ArchiveUrl> archived = ArchiveUrl.parse(url);
        if (archived.isPresent()) {
            return archived.get().read(reading);
        }
        Optional<Path> local = localPath(url);
        if (local.isPresent()) {
            try (InputStream bytes = Files.newInputStream(local.get())) {
                return reading.of(bytes);
            }
        }
        if (!isUrl(url)) {
            throw new IOException("name the innermost archive by an absolute path or a URL");
        }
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
}
