package dev.pystep.io.storage;

import com.jcraft.jsch.ChannelSftp;
import com.jcraft.jsch.JSchException;
import com.jcraft.jsch.Session;
import com.jcraft.jsch.SftpATTRS;
import com.jcraft.jsch.SftpException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import org.apache.commons.vfs2.FileSystemException;
import org.apache.commons.vfs2.provider.GenericFileName;
import org.apache.commons.vfs2.provider.sftp.SftpClientFactory;
import org.apache.commons.vfs2.provider.sftp.SftpFileNameParser;
import org.apache.commons.vfs2.util.UserAuthenticatorUtils;
import org.jspecify.annotations.Nullable;

/**
 * The SFTP server of a URL, with one method for each request. Commons VFS will not do for writing, because its move
 * deletes the target first, even a folder. A broken connection is opened again for the next request.
 */
final class Sftp implements AutoCloseable {
    private interface Request<T> {
        T send(ChannelSftp channel) throws SftpException;
    }

    private interface Command {
        void send(ChannelSftp channel) throws SftpException;
    }

    private final String url;
    private @Nullable Session session;
    private @Nullable ChannelSftp channel;

    Sftp(String url) {
        this.url = url;
    }

    private GenericFileName name() throws IOException {
        try {
            return (GenericFileName) SftpFileNameParser.getInstance().parseUri(null, null, url);
        } catch (FileSystemException e) {
            throw new IOException(Urls.explain(e, url), e);
        }
    }

    /** The user, host and port, which together decide what a path means. */
    String account() throws IOException {
        GenericFileName name = name();
        return name.getUserName() + "@" + name.getHostName().toLowerCase(Locale.ROOT) + ":" + name.getPort();
    }

    /** The URL's path with its links resolved, including a last link to a file that does not exist yet. */
    String realPath() throws IOException {
        String path = name().getPathDecoded();
        for (int followed = 0; followed < Links.MOST; followed++) {
            String current = path;
            SftpATTRS found = lstat(current);
            if (found == null || !found.isLink()) {
                return found == null ? current : request(server -> server.realpath(current));
            }
            String target = request(server -> server.readlink(literal(current)));
            path = target.startsWith("/") ? target : child(parent(current), target);
        }
        throw new IOException("its links form a loop");
    }

    static String parent(String path) {
        return path.substring(0, Math.max(1, path.lastIndexOf('/')));
    }

    static String child(String folder, String name) {
        return folder + (folder.endsWith("/") ? "" : "/") + name;
    }

    /** Null if there is nothing at the path. */
    @Nullable
    SftpATTRS lstat(String path) throws IOException {
        try {
            return request(server -> server.lstat(literal(path)));
        } catch (IOException e) {
            if (e.getCause() instanceof SftpException refusal && refusal.id == ChannelSftp.SSH_FX_NO_SUCH_FILE) {
                return null;
            }
            throw e;
        }
    }

    boolean exists(String path) throws IOException {
        return lstat(path) != null;
    }

    /** Whether {@link #rename} replaces an existing file, and does so in one step. */
    boolean renamesAtomically() throws IOException {
        return request(server -> "1".equals(server.getExtension("posix-rename@openssh.com")));
    }

    void put(InputStream content, String path) throws IOException {
        command(server -> server.put(content, literal(path)));
    }

    void rename(String from, String to) throws IOException {
        command(server -> server.rename(literal(from), literal(to)));
    }

    void hardLink(String existing, String link) throws IOException {
        command(server -> server.hardlink(literal(existing), literal(link)));
    }

    void chmod(String path, int mode) throws IOException {
        command(server -> server.chmod(mode, literal(path)));
    }

    void chown(String path, int owner) throws IOException {
        command(server -> server.chown(owner, literal(path)));
    }

    void chgrp(String path, int group) throws IOException {
        command(server -> server.chgrp(group, literal(path)));
    }

    void mkdir(String path) throws IOException {
        // JSch takes no pattern here.
        command(server -> server.mkdir(path));
    }

    void rmdir(String path) throws IOException {
        command(server -> server.rmdir(literal(path)));
    }

    void remove(String path) throws IOException {
        command(server -> server.rm(literal(path)));
    }

    /** JSch would take a name with a wildcard in it for all the files that match. */
    private static String literal(String path) {
        return path.replaceAll("[\\\\*?]", "\\\\$0");
    }

    private void command(Command command) throws IOException {
        request(server -> {
            command.send(server);
            return true;
        });
    }

    private <T> T request(Request<T> request) throws IOException {
        try {
            return request.send(connected());
        } catch (SftpException e) {
            if (e.getCause() == null) {
                throw new IOException("the server says: " + e.getMessage(), e);
            }
            close();
            throw new IOException("the connection broke: " + e.getCause().getMessage(), e);
        }
    }

    private ChannelSftp connected() throws IOException {
        if (channel != null && channel.isConnected()) {
            return channel;
        }
        close();
        GenericFileName name = name();
        if (name.getUserName() == null) {
            throw new IOException("the URL needs a user, as in sftp://user@host/path");
        }
        try {
            session = SftpClientFactory.createConnection(
                    name.getHostName(),
                    name.getPort(),
                    name.getUserName().toCharArray(),
                    UserAuthenticatorUtils.toChar(name.getPassword()),
                    Urls.options());
            ChannelSftp opened = (ChannelSftp) session.openChannel("sftp");
            opened.connect(session.getTimeout());
            channel = opened;
            return opened;
        } catch (FileSystemException | JSchException e) {
            throw new IOException(Urls.explain(e, url), e);
        }
    }

    @Override
    public void close() {
        if (session != null) {
            session.disconnect();
        }
        session = null;
        channel = null;
    }
}
