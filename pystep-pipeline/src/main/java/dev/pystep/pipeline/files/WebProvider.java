package dev.pystep.pipeline.files;

import java.security.NoSuchAlgorithmException;
import java.util.LinkedHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.apache.commons.vfs2.FileSystemException;
import org.apache.commons.vfs2.FileSystemOptions;
import org.apache.commons.vfs2.UserAuthenticationData;
import org.apache.commons.vfs2.provider.GenericFileName;
import org.apache.commons.vfs2.provider.http5.Http5FileProvider;
import org.apache.commons.vfs2.provider.http5.Http5FileSystemConfigBuilder;
import org.apache.commons.vfs2.provider.http5s.Http5sFileNameParser;
import org.apache.hc.client5.http.auth.AuthScope;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.entity.DeflateInputStreamFactory;
import org.apache.hc.client5.http.entity.InputStreamFactory;
import org.apache.hc.client5.http.impl.auth.BasicCredentialsProvider;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.protocol.HttpClientContext;

/** HTTP for Commons VFS, whose own provider trusts any certificate, and fails to log in. */
final class WebProvider extends Http5FileProvider {
    private final String url;

    /** The URL may have a login, which goes to its own host and port alone. */
    WebProvider(boolean secure, String url) {
        this.url = url;
        if (secure) {
            setFileNameParser(Http5sFileNameParser.getInstance());
        }
    }

    @Override
    protected SSLContext createSSLContext(Http5FileSystemConfigBuilder builder, FileSystemOptions options)
            throws FileSystemException {
        try {
            return SSLContext.getDefault();
        } catch (NoSuchAlgorithmException e) {
            throw new FileSystemException(e);
        }
    }

    @Override
    protected HttpClientContext createHttpClientContext(
            Http5FileSystemConfigBuilder builder,
            GenericFileName root,
            FileSystemOptions options,
            UserAuthenticationData unused) {
        HttpClientContext context = HttpClientContext.create();
        Matcher login = Pattern.compile("https?://([^/?:@]*):?([^/?]*)@").matcher(url);
        if (login.find()) {
            BasicCredentialsProvider logins = new BasicCredentialsProvider();
            logins.setCredentials(
                    new AuthScope(root.getHostName(), root.getPort()),
                    new UsernamePasswordCredentials(
                            Urls.decoded(login.group(1)),
                            Urls.decoded(login.group(2)).toCharArray()));
            context.setCredentialsProvider(logins);
        }
        return context;
    }

    /** The client's own gzip decoder may stop after any member, and passes over damage that follows one. */
    @Override
    protected HttpClientBuilder createHttpClientBuilder(
            Http5FileSystemConfigBuilder builder, GenericFileName root, FileSystemOptions options)
            throws FileSystemException {
        LinkedHashMap<String, InputStreamFactory> decoders = new LinkedHashMap<>();
        decoders.put("gzip", Decompressor::gzip);
        decoders.put("x-gzip", Decompressor::gzip);
        decoders.put("deflate", DeflateInputStreamFactory.getInstance());
        return super.createHttpClientBuilder(builder, root, options).setContentDecoderRegistry(decoders);
    }
}
