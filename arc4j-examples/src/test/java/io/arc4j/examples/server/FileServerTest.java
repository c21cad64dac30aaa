package io.arc4j.examples.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.arc4j.examples.tour.OpenFiles;
import io.arc4j.junit.LeakCheck;
import io.arc4j.offheap.OffHeap;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(LeakCheck.class)
class FileServerTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int LARGE = 32 << 20; // More than the sockets' buffers hold.

  @TempDir Path directory;

  private final HttpClient client =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
  private final OffHeap memory = OffHeap.pooled(2 << 20);
  private FileServer server;
  private boolean isShutDown;

  private void start(Executor disk, Duration timeout) throws IOException {
    var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    server = new FileServer(HttpServer.create(loopback, 0), memory, directory, disk, timeout);
  }

  @AfterEach
  void nothingIsLeft() throws Exception {
    client.close();
    if (!isShutDown) {
      server.shutDown(PATIENCE);
    }
    assertThat(memory.reservedBytes() + memory.mappedBytes()).isZero();
    assertThat(directory).isEmptyDirectory();
    if (OpenFiles.canBeCounted()) {
      assertThat(OpenFiles.under(directory.toRealPath())).isEqualTo(new OpenFiles(0, 0));
    }
  }

  private HttpRequest request(String name) {
    return HttpRequest.newBuilder(
            URI.create("http://localhost:" + server.address().getPort() + name))
        .build();
  }

  private HttpResponse<String> get(String name) throws Exception {
    return client.send(request(name), BodyHandlers.ofString());
  }

  private CompletableFuture<Integer> put(String name, String content) {
    HttpRequest put =
        HttpRequest.newBuilder(request(name).uri()).PUT(BodyPublishers.ofString(content)).build();
    return client.sendAsync(put, BodyHandlers.discarding()).thenApply(HttpResponse::statusCode);
  }

  private Socket connectAndSend(String text) throws IOException {
    var socket = new Socket(server.address().getAddress(), server.address().getPort());
    socket.getOutputStream().write(text.getBytes(US_ASCII));
    return socket;
  }

  private static String status(Socket socket) throws IOException {
    return new String(socket.getInputStream().readNBytes(12), US_ASCII).substring(9);
  }

  private Path file(String content) throws IOException {
    return Files.writeString(Files.createTempFile(directory, "file", ""), content);
  }

  @Test
  void eachReaderGetsOneWholeVersionWhileTheIndexChangesAndTheCacheEvicts() throws Exception {
    start(Thread::startVirtualThread, PATIENCE);
    List<CompletableFuture<HttpResponse<String>>> responses = new ArrayList<>();
    for (char version = 'a'; version < 'k'; version++) {
      Map<String, Path> files = new HashMap<>();
      for (int i = 0; i < 10; i++) {
        files.put("/" + i, file(i + String.valueOf(version).repeat(50_000)));
      }
      server.publish(files);
      for (int i = 0; i < 20; i++) {
        responses.add(client.sendAsync(request("/" + i % 10), BodyHandlers.ofString()));
      }
      responses.get(responses.size() - 20).join();
    }

    for (var future : responses) {
      HttpResponse<String> response = future.join();
      String letter = response.body().substring(1, 2);
      assertThat("/" + response.body()).isEqualTo(response.uri().getPath() + letter.repeat(50_000));
    }
  }

  @Test
  void anEmptyAMissingAndAnUnreadableFileEachHaveAnAnswer() throws Exception {
    start(Runnable::run, PATIENCE);
    Path folder = Files.createDirectory(directory.resolve("folder"));
    server.publish(Map.of("/empty", file(""), "/folder", folder));

    assertThat(get("/empty").statusCode()).isEqualTo(200);
    assertThat(get("/missing").statusCode()).isEqualTo(404);
    assertThat(get("/folder").statusCode()).isEqualTo(500);
  }

  @Test
  void hotFilesAreServedFromMemoryUntilAnUploadNeedsIt() throws Exception {
    start(Runnable::run, PATIENCE);
    String content = "x".repeat(Contents.MAX_CACHED_BYTES);
    Map<String, Path> files = new HashMap<>();
    for (int i = 0; i < 6; i++) {
      files.put("/" + i, file(content));
    }
    server.publish(files);

    for (int i = 0; i < 18; i++) {
      assertThat(get("/" + i % 6).body()).isEqualTo(content);
    }
    assertThat(server.cacheStats().loadCount()).isEqualTo(6);
    assertThat(memory.usedBytes()).isEqualTo(6L * content.length());

    assertThat(put("/upload", "y".repeat(1 << 20)).join()).isEqualTo(201);
    assertThat(server.cacheStats().evictionCount()).isPositive();
  }

  @Test
  void aSmallFileIsServedThoughAllTheMemoryIsInUse() throws Exception {
    start(Runnable::run, PATIENCE);
    server.publish(Map.of("/small", file("small")));

    try (var _ = memory.allocate(memory.limit() - 64)) {
      assertThat(get("/small").body()).isEqualTo("small");
    }
  }

  @Test
  void aRequestThatTimesOutHoldsNothing() throws Exception {
    BlockingQueue<Runnable> stuck = new LinkedBlockingQueue<>();
    start(stuck::add, Duration.ZERO);
    Path file = file("slow");
    server.publish(Map.of("/slow", file));

    assertThat(get("/slow").statusCode()).isEqualTo(503);

    server.publish(Map.of());
    assertThat(file).doesNotExist();
    stuck.take().run();
  }

  @Test
  void aClientThatDisconnectsHoldsNothing() throws Exception {
    start(Runnable::run, PATIENCE);
    server.publish(Map.of("/large", file("x".repeat(LARGE))));

    try (Socket socket = connectAndSend("GET /large HTTP/1.1\r\nHost: test\r\n\r\n")) {
      assertThat(status(socket)).isEqualTo("200");
    }
  }

  @Test
  void uploadsOfFiveTimesThePoolWaitTheirTurnAndNoneIsLost() throws Exception {
    start(Runnable::run, PATIENCE);
    List<CompletableFuture<Integer>> uploads = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      uploads.add(put("/" + i, String.valueOf(i).repeat(1 << 20)));
    }

    assertThat(uploads).allMatch(upload -> upload.join() == 201);
    for (int i = 0; i < 10; i++) {
      assertThat(get("/" + i).body()).isEqualTo(String.valueOf(i).repeat(1 << 20));
    }
    assertThat(memory.peakBytes()).isEqualTo(1 << 20);
  }

  @Test
  void anUploadThatIsTooLargeFindsNoRoomOrBreaksOffLeavesNothing() throws Exception {
    start(Runnable::run, Duration.ZERO);
    String put = "PUT /file HTTP/1.1\r\nHost: test\r\nContent-Length: %s\r\n\r\nhalf";

    try (Socket socket = connectAndSend(put.formatted(2 << 20))) {
      assertThat(status(socket)).isEqualTo("413");
    }
    try (var _ = memory.allocate(3 << 19);
        Socket socket = connectAndSend(put.formatted(1 << 20))) {
      assertThat(status(socket)).isEqualTo("503");
    }
    try (Socket socket = connectAndSend(put.formatted(8))) {
      socket.shutdownOutput();
      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }

    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aShutdownWaitsForTheLastReaderWhoseFileStaysUntilThen() throws Exception {
    start(Runnable::run, PATIENCE);
    Path file = file("x".repeat(LARGE));
    server.publish(Map.of("/large", file));
    var shutdown =
        new FutureTask<Void>(() -> {
          server.shutDown(PATIENCE);
          return null;
        });

    try (InputStream body = client.send(request("/large"), BodyHandlers.ofInputStream()).body()) {
      isShutDown = true;
      Thread stopper = Thread.ofPlatform().start(shutdown);
      while (stopper.isAlive() && stopper.getState() != Thread.State.TIMED_WAITING) {
        Thread.onSpinWait();
      }
      assertThat(get("/large").statusCode()).isEqualTo(503);
      assertThat(shutdown).isNotDone();
      assertThat(file).exists();

      assertThat(body.readAllBytes().length).isEqualTo(LARGE);
    }
    shutdown.get();
  }
}
