package io.arc4j;

import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.internal.Platform;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A read keeps its value alive without a count, and its deinit as exact as with one. */
class ReadTest {
  private static final int WORDS_PER_CACHE_LINE = 8;

  private final Probe probe = new Probe();
  private final Strong<Probe> first = Strong.of(probe);
  private final AtomicStrong<Probe> variable = new AtomicStrong<>(first);
  private final List<Integer> takenBefore = takenSlots();

  @AfterEach
  void noSlotIsLeftTaken() {
    variable.close();
    probe.assertClosedOnce();
    assertThat(takenSlots()).isEqualTo(takenBefore);
  }

  private static List<Integer> takenSlots() {
    long[] words = Privates.readerSlots();
    return IntStream.range(0, words.length).filter(i -> words[i] != 0).boxed().toList();
  }

  /** Starts readers, and returns once each is inside its body, where it waits for the latch. */
  private List<FutureTask<Probe>> startReaders(int count, ThreadFactory threads, CountDownLatch end)
      throws InterruptedException {
    var inside = new CountDownLatch(count);
    List<FutureTask<Probe>> readers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      var reader =
          new FutureTask<Probe>(() ->
              variable.read(value -> {
                inside.countDown();
                await(end);
                return value.use();
              }));
      threads.newThread(reader).start();
      readers.add(reader);
    }
    await(inside);
    return readers;
  }

  @Test
  void withNoWriterReadersOnDifferentThreadsWriteNoCommonCacheLine() throws Exception {
    var end = new CountDownLatch(1);
    List<Thread> threads = new ArrayList<>();
    // Another thread may be made meanwhile, so choose ids that are known to differ in the low bits.
    ThreadFactory apart =
        task -> {
          long wanted = threads.size();
          Thread thread =
              Stream.generate(() -> new Thread(task))
                  .filter(candidate -> Platform.idOf(candidate) % 32 == wanted)
                  .findFirst()
                  .orElseThrow();
          threads.add(thread);
          return thread;
        };
    List<FutureTask<Probe>> readers = startReaders(32, apart, end);
    List<Integer> slots = new ArrayList<>(takenSlots());
    long owners = first.counts().strong();
    end.countDown();
    readers.forEach(Threads::join);

    slots.removeAll(takenBefore);
    assertThat(owners).isOne();
    assertThat(slots).hasSize(32);
    for (int i = 1; i < slots.size(); i++) {
      assertThat(slots.get(i) - slots.get(i - 1)).isGreaterThanOrEqualTo(WORDS_PER_CACHE_LINE);
    }
  }

  static Stream<Consumer<AtomicStrong<Probe>>> writers() {
    return Stream.of(
        variable -> variable.store(null),
        variable -> variable.swap(null).close(),
        variable -> variable.update(current -> null),
        AtomicStrong::close,
        variable -> Strong.of(variable).close());
  }

  @ParameterizedTest
  @MethodSource("writers")
  void eachKindOfWriterLeavesTheDeinitToTheReader(Consumer<AtomicStrong<Probe>> writer) {
    variable.read(value -> {
      Threads.onAnotherThread(() -> writer.accept(variable));
      probe.assertOpen();
      return value;
    });

    assertThat(probe.closer()).isSameAs(Thread.currentThread());
    assertThatIllegalStateException().isThrownBy(() -> variable.read(Probe::use));
  }

  @Test
  void readsNestDeeperThanAThreadHasSlots() {
    readNested(10);
    probe.assertClosedOnce();
  }

  private Probe readNested(int depth) {
    if (depth == 0) {
      variable.close();
      return probe;
    }
    return variable.read(value -> readNested(depth - 1).use());
  }

  @Test
  void moreReadersThanThereAreSlotsMayBlock() throws Exception {
    var end = new CountDownLatch(1);
    List<FutureTask<Probe>> readers =
        Jdk.IS_21
            ? startReaders(10_000, Jdk.virtualThreads(), end)
            : startReaders(300, Thread::new, end);

    variable.store(null);

    assertThat(first.counts().strong()).isEqualTo(readers.size());
    end.countDown();
    readers.forEach(reader -> assertThat(join(reader)).isSameAs(probe));
    probe.assertClosedOnce();
  }

  @Test
  void aWriterCountsOnlyTheReadersOfItsOwnVariable() {
    try (var other = new AtomicStrong<Probe>(variable.load())) {
      other.read(outer ->
          variable.read(inner -> {
            variable.close();
            assertThat(first.counts().strong()).isEqualTo(2);
            return inner;
          }));

      assertThat(first.counts().strong()).isOne();
    }
  }

  @Test
  void aBodyThatThrowsStillRunsTheDeinit() {
    var failure = new IOException();

    assertThatThrownBy(() ->
            variable.read(value -> {
              variable.store(null);
              throw failure;
            }))
        .isSameAs(failure);

    probe.assertClosedOnce();
  }
}
