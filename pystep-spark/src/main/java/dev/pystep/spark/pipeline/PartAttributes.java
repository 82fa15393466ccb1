package dev.pystep.spark.pipeline;

import dev.pystep.io.storage.FileAttributes;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclUtil;
import org.jspecify.annotations.Nullable;

/** Gives a new folder of part files the owner, group, permissions and extended attributes of the output it replaces. */
final class PartAttributes {
    private PartAttributes() {}

    /** The folder takes after the old folder, and each of its files after {@code oldPart}. */
    static void copy(FileSystem system, Path old, @Nullable Path oldPart, Path fresh) throws IOException {
        if (oldPart != null) {
            for (FileStatus part : system.listStatus(fresh)) {
                copy(system, oldPart, part.getPath());
            }
        }
        if (system.exists(old) && system.getFileStatus(old).isDirectory()) {
            copy(system, old, fresh);
        }
    }

    private static void copy(FileSystem system, Path old, Path fresh) throws IOException {
        if (system instanceof LocalFileSystem local) {
            // Hadoop knows nothing of a local file's ACL and extended attributes. It also hides its checksum files.
            for (Path each : List.of(fresh, local.getChecksumFile(fresh))) {
                java.nio.file.Path file = local.pathToFile(each).toPath();
                if (Files.exists(file)) {
                    FileAttributes.copy(local.pathToFile(old).toPath(), file);
                }
            }
            return;
        }
        FileStatus wanted = system.getFileStatus(old);
        FileStatus made = system.getFileStatus(fresh);
        if (!made.getOwner().equals(wanted.getOwner()) || !made.getGroup().equals(wanted.getGroup())) {
            system.setOwner(fresh, wanted.getOwner(), wanted.getGroup());
        }
        if (made.hasAcl()) {
            system.removeAcl(fresh);
        }
        if (made.hasAcl() || !made.getPermission().equals(wanted.getPermission())) {
            system.setPermission(fresh, wanted.getPermission());
        }
        if (wanted.hasAcl()) {
            system.setAcl(
                    fresh,
                    AclUtil.getAclFromPermAndEntries(
                            wanted.getPermission(), system.getAclStatus(old).getEntries()));
        }
        if (system.hasPathCapability(old, CommonPathCapabilities.FS_XATTRS)) {
            for (Map.Entry<String, byte[]> attribute : system.getXAttrs(old).entrySet()) {
                // The others belong to the file system, such as an object's headers or a file's encryption key.
                if (attribute.getKey().startsWith("user.")) {
                    system.setXAttr(fresh, attribute.getKey(), attribute.getValue());
                }
            }
        }
    }
}
