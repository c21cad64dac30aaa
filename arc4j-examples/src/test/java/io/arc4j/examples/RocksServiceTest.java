package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksIterator;

class RocksServiceTest {
  private static final int READERS = 4;
  private static final byte[] A = {1};
  private static final byte[] B = {2};

  @TempDir Path directory;

  private static int count(RocksIterator rows) {
    int count = 0;
    for (rows.seekToFirst(); rows.isValid(); rows.next()) {
      count++;
    }
    return count;
  }

  @Test
  void aScanKeepsItsSnapshotAndTheDatabaseThroughAShutdown() throws Exception {
    try (var service = new RocksService(directory)) {
      service.put(A, A);
      try (Strong<RocksIterator> rows = service.scan()) {
        service.put(B, B);

        assertThat(service.shutDown()).isNotDone();

        assertThat(service.scan()).isNull();
        assertThat(service.put(B, A)).isFalse();
        assertThat(count(rows.get())).isOne();
        assertThatThrownBy(() -> new RocksService(directory)).hasMessageContaining("lock");
      }
      assertThat(service.shutDown()).isCompleted();
    }
  }

  /** Each round reopens the directory, which RocksDB allows only if the last round closed it. */
  @Test
  void repeatedShutdownUnderLoadLosesNothing() throws Exception {
    try (var readers = Executors.newFixedThreadPool(READERS)) {
      for (int round = 1; round <= 30; round++) {
        try (var service = new RocksService(directory)) {
          service.put(new byte[] {(byte) round}, A);
          var busy = new CountDownLatch(READERS);
          List<Future<Set<Integer>>> seen = new ArrayList<>();
          for (int i = 0; i < READERS; i++) {
            seen.add(readers.submit(() -> scanUntilRefused(service, busy)));
          }
          busy.await();

          assertThat(service.shutDown()).succeedsWithin(Duration.ofMinutes(1));

          for (Future<Set<Integer>> counts : seen) {
            assertThat(counts.get()).containsExactly(round);
          }
        }
      }
    }
  }

  private static Set<Integer> scanUntilRefused(RocksService service, CountDownLatch busy) {
    Set<Integer> counts = new HashSet<>();
    while (true) {
      try (Strong<RocksIterator> rows = service.scan()) {
        if (rows == null) {
          return counts;
        } else if (counts.add(count(rows.get()))) {
          busy.countDown();
        }
      }
    }
  }
}
