package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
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

  /** The leak check fails this test if a rejected task keeps the file open. */
  @Test
  void aRejectedTaskFailsItsFutureAndLetsGo(@TempDir Path directory) throws Exception {
    var pool = Executors.newSingleThreadExecutor();
    pool.close();

    var writes = SharedLog.append(directory.resolve("log"), List.of("one\n"), pool);

    assertThat(writes.getFirst().exceptionNow()).isInstanceOf(RejectedExecutionException.class);
  }
}
