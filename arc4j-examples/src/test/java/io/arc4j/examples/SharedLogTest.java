package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedLogTest {
  @Test
  void tasksThatStartAfterTheCallerHasLeftStillWrite(@TempDir Path directory) throws Exception {
    Path log = directory.resolve("log");
    var callerLeft = new CompletableFuture<Void>();
    try (var pool = Executors.newSingleThreadExecutor()) {
      pool.execute(callerLeft::join);
      try {
        SharedLog.append(log, List.of("one\n", "two\n"), pool);
      } finally {
        callerLeft.complete(null);
      }
    }

    assertThat(Files.readAllLines(log)).containsExactly("one", "two");
  }
}
