package io.arc4j.examples;

import static io.arc4j.examples.Streams.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

class StreamsTest {
  private static final int BLOCKS = 20;
  private static final long CRC_OF_ZEROES = 0xc71c0011L;

  private final OffHeap heap = OffHeap.pooled(1 << 20);

  // The workers' tasks, which run only when a test says so.
  private final Queue<Runnable> tasks = new ArrayDeque<>();

  private Path file;

  @BeforeEach
  void writeFile(@TempDir Path directory) throws IOException {
    file = Files.write(directory.resolve("file"), new byte[BLOCKS * BLOCK_BYTES + 1]);
  }

  @AfterEach
  void nothingIsLeft() {
    assertThat(heap.usedBytes()).isZero();
  }

  @Test
  void reactorClosesWhatItsFilterDiscards() {
    try (var workers = Executors.newSingleThreadExecutor()) {
      var checksums = Streams.checksums(file, heap, Schedulers.fromExecutor(workers));

      assertThat(checksums.collectList().block()).hasSize(BLOCKS).containsOnly(CRC_OF_ZEROES);
    }
  }

  @Test
  void reactorClosesWhatIsQueuedWhenItIsCancelled() {
    Disposable subscription = checksums(heap).subscribe();
    assertThat(heap.usedBytes()).isEqualTo(8 * BLOCK_BYTES);

    subscription.dispose();
    runTasks();
  }

  @Test
  void reactorClosesWhatIsQueuedWhenALaterStepFails() {
    var result = checksums(heap).map(crc -> 1 / (crc - CRC_OF_ZEROES)).then().toFuture();
    runTasks();

    assertThatThrownBy(result::join).hasCauseInstanceOf(ArithmeticException.class);
  }

  @Test
  void reactorLosesNothingWhenTheSourceFails() {
    var result = checksums(heap.child("small", 3 * BLOCK_BYTES)).then().toFuture();
    runTasks();

    assertThatThrownBy(result::join).hasCauseInstanceOf(OffHeapLimitException.class);
  }

  @Test
  void reactorClosesWhatIsQueuedWhenTheWorkersRefuse() {
    var workers = Executors.newSingleThreadExecutor();
    var subscriber =
        new BaseSubscriber<Long>() {
          final CompletableFuture<Long> first = new CompletableFuture<>();
          final CompletableFuture<Throwable> failure = new CompletableFuture<>();

          @Override
          protected void hookOnSubscribe(Subscription subscription) {
            request(1);
          }

          @Override
          protected void hookOnNext(Long checksum) {
            first.complete(checksum);
          }

          @Override
          protected void hookOnError(Throwable thrown) {
            failure.complete(thrown);
          }
        };
    Streams.checksums(file, heap, Schedulers.fromExecutor(workers)).subscribe(subscriber);
    subscriber.first.join();
    workers.close();
    assertThat(heap.usedBytes()).isPositive();

    subscriber.request(1);

    assertThat(subscriber.failure.join()).isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void flowDeliversEveryBlock() throws Exception {
    List<Long> seen = new ArrayList<>();

    publish(heap, (block, _) -> seen.add(Streams.checksum(block)));

    assertThat(seen).hasSize(BLOCKS + 1).startsWith(CRC_OF_ZEROES);
  }

  @Test
  void flowClosesWhatIsDroppedWhenTheSubscriberCancels() {
    assertThatThrownBy(() -> publish(heap, (_, done) -> done.cancel(false)))
        .isInstanceOf(CancellationException.class);
  }

  @Test
  void flowClosesWhatIsDroppedWhenTheSubscriberFails() {
    assertThatThrownBy(() -> publish(heap, (block, _) -> Block.slice(block, -1, 0).close()))
        .hasCauseInstanceOf(IndexOutOfBoundsException.class);
  }

  @Test
  void flowClosesWhatIsInFlightWhenTheSourceFails() {
    assertThatThrownBy(() -> publish(heap.child("small", 3 * BLOCK_BYTES), (_, _) -> {}))
        .isInstanceOf(OffHeapLimitException.class);
  }

  private Flux<Long> checksums(OffHeap budget) {
    return Streams.checksums(file, budget, Schedulers.fromExecutor(tasks::add));
  }

  private void runTasks() {
    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }
  }

  private void publish(OffHeap budget, BiConsumer<Strong<Block>, CompletableFuture<?>> subscriber)
      throws Exception {
    try (var workers = Executors.newSingleThreadExecutor();
        var from = FileChannel.open(file);
        var publisher = new SubmissionPublisher<Strong<Block>>(workers, 4)) {
      var subscribed = new CompletableFuture<CompletableFuture<Void>>();
      subscribed.complete(publisher.consume(block -> subscriber.accept(block, subscribed.join())));
      Streams.publish(from, budget, publisher, subscribed.join());
    }
  }
}
