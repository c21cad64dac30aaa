package io.arc4j.netty;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpVersion.HTTP_1_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An HTTP server on loopback, which echoes each request's body and whose buffers are a tenant's.
 */
@ParameterizedClass(name = "epoll {0}, TLS {1}")
@CsvSource({"false,false", "false,true", "true,false", "true,true"})
@Timeout(60)
@SuppressWarnings("deprecation") // The event loops' successors are not in Netty 4.1.
class HttpTest {
  private static final int LARGE = 4 << 20;
  private static final String PASSWORD = "for this test";
  private static SSLContext tls;

  @Parameter(0)
  boolean isEpoll;

  @Parameter(1)
  boolean isSecure;

  private final OffHeap tenant = OffHeap.pooled(128 << 20).child("tenant", 64 << 20);
  private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();
  private final BlockingQueue<Throwable> failures = new LinkedBlockingQueue<>();
  private EventLoopGroup loop;
  private InetSocketAddress address;

  @BeforeAll
  static void makeACertificate(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("keys");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    Process process =
        new ProcessBuilder(
                keytool,
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=test",
                "-ext",
                "san=ip:" + InetAddress.getLoopbackAddress().getHostAddress(),
                "-storepass",
                PASSWORD,
                "-keystore",
                file.toString())
            .start();
    assertThat(process.waitFor()).isZero();
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, PASSWORD.toCharArray());
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
  }

  @BeforeEach
  void start() throws InterruptedException {
    assumeTrue(!isEpoll || Epoll.isAvailable(), "epoll is tested on Linux for x86-64");
    // With a conditional expression, the class file would name a superclass that 4.1 lacks.
    if (isEpoll) {
      loop = new EpollEventLoopGroup(1);
    } else {
      loop = new NioEventLoopGroup(1);
    }
    var server =
        new ServerBootstrap()
            .group(loop)
            .channel(isEpoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
            .childOption(ChannelOption.SO_SNDBUF, 64 << 10)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    if (isSecure) {
                      SSLEngine engine = tls.createSSLEngine();
                      engine.setUseClientMode(false);
                      channel.pipeline().addLast(new SslHandler(engine));
                    }
                    channel
                        .pipeline()
                        .addLast(
                            new HttpServerCodec(), new HttpObjectAggregator(LARGE), new Echo());
                    accepted.add(channel);
                  }
                });
    address =
        (InetSocketAddress)
            NettySnippets.chargeTo(tenant, server)
                .bind(InetAddress.getLoopbackAddress(), 0)
                .sync()
                .channel()
                .localAddress();
  }

  @AfterEach
  void nothingIsLeft() throws InterruptedException {
    if (loop != null) {
      loop.shutdownGracefully(0, 30, SECONDS).sync();
    }
    assertThat(tenant.usedBytes()).isZero();
  }

  @Test
  void bodiesComeBackWholeAndAreChargedMeanwhile() throws Exception {
    for (int size : new int[] {0, 1, 5000, LARGE}) {
      byte[] body = new byte[size];
      new Random(size).nextBytes(body);
      assertThat(Arrays.mismatch(post(body), body)).isEqualTo(-1);
    }
    assertThat(tenant.peakBytes()).isGreaterThanOrEqualTo(LARGE);
    assertThat(failures).noneMatch(OutOfMemoryError.class::isInstance);
  }

  @ParameterizedTest
  @ValueSource(ints = {LARGE / 2, LARGE})
  void aPeerThatLeavesDuringItsRequestOrTheResponseLeavesNothingCharged(int sent) throws Exception {
    try (var plain = new Socket(address.getAddress(), address.getPort())) {
      Socket peer = isSecure ? tls.getSocketFactory().createSocket(plain, null, 0, false) : plain;
      peer.getOutputStream()
          .write(("POST / HTTP/1.1\r\nContent-Length: " + LARGE + "\r\n\r\n").getBytes(US_ASCII));
      peer.getOutputStream().write(new byte[sent]);
      if (sent == LARGE) {
        assertThat(peer.getInputStream().read()).isEqualTo('H');
      }
      plain.setSoLinger(true, 0);
    }
    accepted.take().closeFuture().sync();

    assertThat(tenant.peakBytes()).isPositive();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, LARGE / 8})
  void aFullBudgetEndsTheConnectionAndNotTheServer(int limit) throws Exception {
    tenant.setLimit(limit);

    assertThatThrownBy(() -> post(new byte[LARGE])).isInstanceOf(IOException.class);
    accepted.take().closeFuture().sync();
    assertThat(failures.take()).hasRootCauseInstanceOf(OffHeapLimitException.class);

    tenant.setLimit(1 << 20);
    assertThat(post(new byte[] {7})).containsExactly(7);
  }

  private byte[] post(byte[] body) throws Exception {
    var uri =
        new URI(
            isSecure ? "https" : "http",
            null,
            address.getAddress().getHostAddress(),
            address.getPort(),
            "/",
            null,
            null);
    try (HttpClient client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .sslContext(tls)
            .build()) {
      return client
          .send(
              HttpRequest.newBuilder(uri)
                  .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                  .build(),
              HttpResponse.BodyHandlers.ofByteArray())
          .body();
    }
  }

  /** It does not close the channel after a failure, to show that a refusal does. */
  private final class Echo extends SimpleChannelInboundHandler<FullHttpRequest> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
      var response = new DefaultFullHttpResponse(HTTP_1_1, OK, request.content().retain());
      response.headers().setInt(CONTENT_LENGTH, response.content().readableBytes());
      var _ = context.writeAndFlush(response);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      failures.add(cause);
    }
  }
}
