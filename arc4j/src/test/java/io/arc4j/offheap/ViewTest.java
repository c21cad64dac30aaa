package io.arc4j.offheap;

import static io.arc4j.Threads.onAnotherThread;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ViewTest {
  private final OffHeap heap = OffHeap.unlimited();

  @AfterEach
  void theGaugeIsBackAtZero() {
    assertThat(heap.usedBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatWasKeptPastAViewThrowsThoughTheBytesAreReallocated(boolean shared) {
    Strong<Block> block = heap.allocate(256);
    View view = shared ? View.shared(block) : View.confined(block);
    MemorySegment segment = view.segment();
    MemorySegment slice = segment.asSlice(8, 8);
    ByteBuffer buffer = segment.asByteBuffer();
    view.close();
    view.close();
    assertThat(block.counts().strong()).isOne();
    block.close();

    try (Strong<Block> _ = heap.allocate(256)) {
      assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_BYTE, 0));
      assertThatIllegalStateException().isThrownBy(() -> slice.fill((byte) 1));
      assertThatIllegalStateException().isThrownBy(buffer::get);
      assertThatIllegalStateException().isThrownBy(() -> buffer.slice().put((byte) 1));
      assertThatIllegalStateException()
          .isThrownBy(view::segment)
          .withMessageContaining("after close()");
      assertThatIllegalStateException().isThrownBy(view::force).withMessageStartingWith("View");
      assertThatIllegalStateException().isThrownBy(() -> View.confined(block));
    }
    assertThatNullPointerException().isThrownBy(() -> View.confined(null)).withMessage("block");
  }

  @Test
  void aConfinedViewRefusesOtherThreadsAndStaysOpen() {
    try (Strong<Block> block = heap.allocate(8);
        View view = View.confined(block)) {
      onAnotherThread(() -> {
        assertThatThrownBy(() -> view.segment().get(JAVA_BYTE, 0))
            .isInstanceOf(WrongThreadException.class);
        assertThatThrownBy(view::close).isInstanceOf(WrongThreadException.class);
      });
      assertThat(view.segment().get(JAVA_BYTE, 0)).isZero();
      assertThat(block.counts().strong()).isEqualTo(2);
    }
  }

  @Test
  void aSharedViewSuitsAnAsynchronousChannelAndClosesAnywhere(@TempDir Path directory)
      throws Exception {
    Path file = Files.writeString(directory.resolve("file"), "text");
    try (Strong<Block> block = heap.allocate(5);
        View view = View.shared(block);
        var channel = AsynchronousFileChannel.open(file)) {
      block.close();
      assertThat(channel.read(view.segment().asByteBuffer(), 0).get()).isEqualTo(4);
      assertThat(view.segment().getString(0)).isEqualTo("text");

      onAnotherThread(view::close);

      assertThat(heap.usedBytes()).isZero();
    }
  }

  @Test
  @LeakCheck.Off
  void anUncheckedViewKeepsTheBlockWorksOnAnyThreadAndLeavesItsSegmentAlive() {
    Strong<Block> block = heap.allocate(8);
    View view = View.unchecked(block);
    MemorySegment segment = view.segment();
    block.close();

    onAnotherThread(() -> segment.set(JAVA_INT, 4, 7));
    assertThat(segment.toArray(JAVA_INT)).containsExactly(0, 7);
    assertThat(heap.usedBytes()).isEqualTo(8);
    onAnotherThread(view::close);

    view.close();
    assertThat(segment.scope().isAlive()).isTrue();
    assertThatIllegalStateException().isThrownBy(view::segment);
  }

  @Test
  @EnabledForJreRange(minVersion = 25)
  void whileEveryHandleIsTrackedALateAccessThroughAnUncheckedViewThrows() {
    try (LeakTracker _ = LeakTracker.startHere();
        Strong<Block> block = heap.allocate(8);
        View view = View.unchecked(block)) {
      MemorySegment segment = view.segment();
      onAnotherThread(view::close);

      assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_BYTE, 0));
    }
  }

  @Test
  @LeakCheck.Off
  void anUncheckedViewOfAReadOnlyMappingIsReadOnly(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("file"), "text");
    try (Strong<Block> block = heap.map(file, FileChannel.MapMode.READ_ONLY);
        View view = View.unchecked(block)) {
      assertThat(view.segment().isReadOnly()).isTrue();
      assertThat(view.segment().get(JAVA_BYTE, 1)).isEqualTo((byte) 'e');
    }
  }

  @Test
  void aHandleWrappedAroundABorrowedBlockCannotReachFreedBytes() {
    try (Strong<Block> genuine = heap.allocate(8);
        Strong<Block> forged = Strong.of(genuine.get(), _ -> {})) {
      try (Strong<Block> slice = Block.slice(forged, 0, 4);
          View view = View.confined(forged)) {
        genuine.close();
        view.segment().set(JAVA_INT, 0, 7);
        view.close();

        try (View part = View.confined(slice)) {
          assertThat(part.segment().get(JAVA_INT, 0)).isEqualTo(7);
          assertThat(heap.usedBytes()).isEqualTo(8);
        }
      }
      assertThat(heap.usedBytes()).isZero();
      assertThatIllegalStateException()
          .isThrownBy(() -> View.confined(forged))
          .withMessageContaining("after its last owner closed");
      assertThatIllegalStateException().isThrownBy(() -> Block.slice(forged, 0, 1));
      assertThatIllegalStateException().isThrownBy(() -> NativeRef.exportData(forged));
      assertThat(forged.counts().strong()).isOne();
    }
  }

  @Test
  void aClosedViewNamesItselfWhateverIsAskedOfIt() {
    try (Strong<Block> own = OffHeap.unlimited().allocate(8)) {
      View closed = View.confined(own);
      closed.close();

      assertThatThrownBy(closed::load).hasMessageStartingWith("View of a Block");
      assertThatThrownBy(closed::unload).hasMessageStartingWith("View of a Block");
    }
  }

  @Test
  @LeakCheck.Off
  @EnabledForJreRange(minVersion = 25)
  void aTrackerOfEveryThreadMakesAnUncheckedViewChecked() {
    try (LeakTracker _ = LeakTracker.start();
        Strong<Block> own = OffHeap.unlimited().allocate(8)) {
      MemorySegment escaped;
      try (View view = View.unchecked(own)) {
        escaped = view.segment();
      }

      assertThat(escaped.scope().isAlive()).isFalse();
    }
  }

  @Test
  void useKeepsTheBlockAliveAndLendsAConfinedSegmentThatThenDies() {
    OffHeap budget = OffHeap.unlimited();
    Strong<Block> only = budget.allocate(8);

    MemorySegment escaped =
        View.use(
            only,
            segment -> {
              only.close();
              assertThat(budget.usedBytes()).isEqualTo(8);
              assertThat(segment.isAccessibleBy(new Thread(() -> {}))).isFalse();
              return segment;
            });

    assertThat(escaped.scope().isAlive()).isFalse();
    assertThat(budget.usedBytes()).isZero();
    assertThatIllegalStateException().isThrownBy(() -> View.use(only, _ -> 0));
  }

  @Test
  void useOfAWrappedBlockKeepsItsBytesAndAFailurePassesThrough() {
    OffHeap budget = OffHeap.unlimited();
    var failure = new IOException();
    try (Strong<Block> real = budget.allocate(8);
        Strong<Block> wrapper = Strong.of(real.get(), _ -> {})) {
      assertThatThrownBy(() ->
              View.use(
                  wrapper,
                  _ -> {
                    real.close();
                    assertThat(budget.usedBytes()).isEqualTo(8);
                    throw failure;
                  }))
          .isSameAs(failure);

      assertThat(budget.usedBytes()).isZero();
    }
  }

  @Test
  void copyOfCopiesAnySegmentAndChargesNothingForADeadOne() {
    OffHeap budget = OffHeap.pooled(1 << 20);
    MemorySegment dead;
    try (Strong<Block> first = budget.copyOf(MemorySegment.ofArray(new long[] {1, 2}));
        View source = View.confined(first);
        Strong<Block> second = budget.copyOf(source.segment().asSlice(8).asReadOnly());
        View copy = View.confined(second)) {
      dead = source.segment().fill((byte) 0);
      assertThat(copy.segment().toArray(JAVA_LONG)).containsExactly(2);
    }

    assertThatIllegalStateException().isThrownBy(() -> budget.copyOf(dead));
    assertThat(budget.usedBytes()).isZero();
  }
}
