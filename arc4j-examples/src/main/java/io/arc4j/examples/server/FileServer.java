package io.arc4j.examples.server;

import static java.net.HttpURLConnection.HTTP_CREATED;
import static java.net.HttpURLConnection.HTTP_ENTITY_TOO_LARGE;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_LENGTH_REQUIRED;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import com.github.benmanes.caffeine.cache.stats.CacheStats;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.arc4j.AtomicStrong;
import io.arc4j.Borrowed;
import io.arc4j.Handoff;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Serves a set of files that can be replaced or uploaded at any time. A file is deleted once it is
 * no longer published, no request is reading it, and it has been unmapped.
 */
final class FileServer {

  private static final long NO_BODY = -1;

  private final HttpServer http;
  private final OffHeap memory;
  private final Path directory;
  private final Executor disk;
  private final Duration timeout;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  private final Uploads uploads;

  // Each request and each file holds a count of this, so its end is the end of all of them.
  @SuppressWarnings("UnclosedHandleField") // If the constructor fails, it holds no resource yet.
  private final Strong<String> running = Strong.of("running", _ -> {});

  @SuppressWarnings("UnclosedHandleField") // The same.
  private final AtomicStrong<Map<String, Strong<Path>>> index = new AtomicStrong<>();

  @Borrowed private final Contents contents;
  private final Scope parts;

  /**
   * Starts serving. A request fails if {@code disk} has not opened its file within the time-out, or
   * if {@code memory} has no room for its upload by then. Uploads are kept in {@code directory}.
   */
  FileServer(HttpServer http, OffHeap memory, Path directory, Executor disk, Duration timeout) {
    this.http = http;
    this.memory = memory;

    this.uploads = new Uploads(memory);
    this.directory = directory;
    this.disk = disk;
    this.timeout = timeout;
    try (Scope scope = Scope.open()) {
      this.contents = scope.own(new Contents(memory, threads));
      http.setExecutor(threads);
      http.createContext("/", this::serve);
      http.start();
      this.parts = scope.move();
    }
  }

  InetSocketAddress address() {
    return http.getAddress();
  }

  CacheStats cacheStats() {
    return contents.stats();
  }

  /** Takes over these files, and serves them by name in place of the earlier ones. */
  void publish(Map<String, Path> files) {
    try (Scope scope = Scope.open()) {
      Map<String, Strong<Path>> owned = new HashMap<>();
      files.forEach(
          (name, path) -> owned.put(name, scope.own(running.child(_ -> path, contents::delete))));
      index.store(indexOf(owned));
    }
  }

  /** Refuses new requests, waits for the last reader and the last deletion, and then stops. */
  void shutDown(Duration patience)
      throws InterruptedException, ExecutionException, TimeoutException {
    CompletableFuture<?> idle = running.whenFreed();
    try {
      try (running) {
        index.close();
      }
      Handoff.await(idle, patience);
    } finally {
      http.stop(/* delay= */ 0); // If the wait has timed out, this cuts the readers off.
      parts.close();
    }
    threads.close(); // Only now, since it also unmaps.
    memory.trim();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (Strong<String> request = running.tryRetain();
        exchange) {
      try {
        if (request == null) {
          exchange.sendResponseHeaders(HTTP_UNAVAILABLE, NO_BODY);
        } else if (exchange.getRequestMethod().equals("PUT")) {
          exchange.sendResponseHeaders(put(request, exchange), NO_BODY);
        } else {
          get(exchange);
        }
      } catch (TimeoutException | InterruptedException | OffHeapLimitException e) {
        exchange.sendResponseHeaders(HTTP_UNAVAILABLE, NO_BODY);
      } catch (ExecutionException e) {
        exchange.sendResponseHeaders(HTTP_INTERNAL_ERROR, NO_BODY);
      }
    }
  }

  private void get(HttpExchange exchange)
      throws IOException, InterruptedException, ExecutionException, TimeoutException {
    try (Strong<Block> file = open(exchange.getRequestURI().getPath())) {
      if (file == null) {
        exchange.sendResponseHeaders(HTTP_NOT_FOUND, NO_BODY);
      } else {
        send(file, exchange);
      }
    }
  }

  /** Returns the status. */
  private int put(Strong<String> request, HttpExchange exchange)
      throws IOException, InterruptedException {
    String length = exchange.getRequestHeaders().getFirst("Content-Length");
    if (length == null) {
      return HTTP_LENGTH_REQUIRED;
    }
    long bytes = Long.parseLong(length);
    if (bytes > Uploads.BYTES_PER_CONNECTION) {
      return HTTP_ENTITY_TOO_LARGE;
    }
    try (Strong<Block> upload =
            uploads.receive(
                exchange.getRemoteAddress(), exchange.getRequestBody(), bytes, timeout);
        Strong<Path> file =
            request.child(_ -> Files.createTempFile(directory, "upload", ""), contents::delete)) {
      Uploads.write(upload, file.get());
      index.update(current -> {
        Map<String, Strong<Path>> files = new HashMap<>(current == null ? Map.of() : current.get());
        files.put(exchange.getRequestURI().getPath(), file);
        return indexOf(files);
      });
      return HTTP_CREATED;
    }
  }

  private Strong<Map<String, Strong<Path>>> indexOf(Map<String, Strong<Path>> borrowed) {
    return Strong.build(scope -> {
      Map<String, Strong<Path>> byName = new HashMap<>();
      borrowed.forEach((name, file) -> byName.put(name, scope.own(file.retain())));
      return byName;
    });
  }

  /** If the time runs out, the lookup is withdrawn, or what it finds later is closed. */
  private @Nullable Strong<Block> open(String name)
      throws InterruptedException, ExecutionException, TimeoutException {
    Strong<Map<String, Strong<Path>>> current = index.load();
    if (current == null) {
      return null;
    }
    CompletableFuture<@Nullable Strong<Block>> lookup =
        Handoff.submit(
            disk,
            current,
            files -> {
              Strong<Path> file = files.get(name);
              return file == null ? null : contents.open(file);
            });
    return Handoff.await(lookup, timeout);
  }

  /** If the client disconnects, the write throws, and the view and the handle close as usual. */
  private static void send(Strong<Block> file, HttpExchange exchange) throws IOException {
    long bytes = file.get().byteSize();
    exchange.sendResponseHeaders(HTTP_OK, bytes == 0 ? NO_BODY : bytes);
    try (View view = View.confined(file)) {
      Channels.newChannel(exchange.getResponseBody()).write(view.segment().asByteBuffer());
    }
  }
}
