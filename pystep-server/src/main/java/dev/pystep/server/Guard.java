package dev.pystep.server;

import io.javalin.http.Context;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;

/** Lets in only those who have the token, and no page of another site. Whoever gets past it can run code. */
final class Guard {
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]");

    private final String token;
    private final Set<String> hosts = new HashSet<>(LOOPBACK);

    /** The names, beside those of loopback, by which the server may be called. */
    Guard(Collection<String> hosts) {
        byte[] random = new byte[32];
        new SecureRandom().nextBytes(random);
        token = HexFormat.of().formatHex(random);
        hosts.forEach(host -> this.hosts.add(host.toLowerCase(Locale.ROOT)));
    }

    String token() {
        return token;
    }

    void check(Context call) {
        call.header(
                        "Content-Security-Policy",
                        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'")
                .header("X-Content-Type-Options", "nosniff")
                .header("Referrer-Policy", "no-referrer")
                .header("Cache-Control", "no-store");
        // A name that another site has pointed at this machine would make its pages our own origin.
        String host = String.valueOf(call.header("Host")).toLowerCase(Locale.ROOT);
        if (!hosts.contains(host.replaceFirst(":\\d+$", ""))) {
            throw new Refused(403, "This server is not known by that name: see --allow-host");
        }
        String origin = call.header("Origin");
        if (origin != null
                && !origin.equalsIgnoreCase("http://" + host)
                && !origin.equalsIgnoreCase("https://" + host)) {
            throw new Refused(403, "Pages of other sites may not call this server");
        }
        boolean isPage = call.path().matches("/|/assets/[\\w-]+\\.\\w+");
        byte[] given = String.valueOf(call.header("Authorization")).getBytes(StandardCharsets.UTF_8);
        if (!isPage && !MessageDigest.isEqual(("Bearer " + token).getBytes(StandardCharsets.UTF_8), given)) {
            call.header("WWW-Authenticate", "Bearer");
            throw new Refused(401, "This needs the token that `pystep serve` has printed");
        }
    }
}
