package io.arc4j.offheap;

import static io.arc4j.Threads.join;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Scope;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NativeStackTest {
  private final NativeStack stack = NativeStack.open();

  @AfterEach
  void closingFreesEverySlab() {
    stack.close();
    assertThat(Stacks.reservedBytes(stack)).isZero();
  }

  @Test
  void aClosedFramesSegmentsThrowAndItsBytesComeBackZeroed() {
    Arena frame = stack.push();
    MemorySegment stale = frame.allocate(64).fill((byte) -1);
    frame.close();

    try (Arena next = stack.push()) {
      MemorySegment fresh = next.allocate(64);
      frame.close();

      assertThat(fresh.address()).isEqualTo(stale.address());
      assertThat(fresh.toArray(JAVA_BYTE)).containsOnly(0);
      assertThatIllegalStateException().isThrownBy(() -> stale.get(JAVA_BYTE, 0));
      assertThatIllegalStateException()
          .isThrownBy(() -> frame.allocate(1))
          .withMessageContaining("after close()");
    }
  }

  @Test
  void onlyTheNewestFrameMayAllocateOrClose() {
    try (Arena older = stack.push()) {
      MemorySegment kept = older.allocateFrom(JAVA_INT, 7);
      try (Arena newer = stack.push()) {
        assertThatIllegalStateException()
            .isThrownBy(older::close)
            .withMessageContainingAll("frame 1", "frame 2");
        assertThatIllegalStateException()
            .isThrownBy(() -> older.allocate(4))
            .withMessageContainingAll("frame 1", "frame 2");
        assertThatIllegalStateException().isThrownBy(stack::close).withMessageContaining("frame 2");
        assertThat(newer.allocate(JAVA_INT).address()).isEqualTo(kept.address() + 4);
      }
      assertThat(older.allocate(JAVA_INT).address()).isEqualTo(kept.address() + 4);
      assertThat(kept.get(JAVA_INT, 0)).isEqualTo(7);
    }
  }

  @Test
  void aRefusedRequestChangesNothing() {
    try (Arena frame = stack.push()) {
      long before = frame.allocate(0).address();
      assertThatIllegalArgumentException().isThrownBy(() -> frame.allocate(-1));
      assertThatIllegalArgumentException().isThrownBy(() -> frame.allocate(1, 3));
      assertThatThrownBy(() -> frame.allocate(Long.MAX_VALUE)).isInstanceOf(OutOfMemoryError.class);
      assertThatThrownBy(() -> frame.allocate(0, 1L << 62)).isInstanceOf(OutOfMemoryError.class);
      assertThat(frame.allocate(0).address()).isEqualTo(before);
    }
    stack.close();
    assertThatIllegalStateException()
        .isThrownBy(stack::push)
        .withMessageContaining("after close()");
  }

  @Test
  void eachSlabIsTwiceTheOneBefore() {
    long first = Stacks.reservedBytes(stack);
    try (Arena frame = stack.push()) {
      frame.allocate(first);
      assertThat(Stacks.reservedBytes(stack)).isEqualTo(first);
      frame.allocate(1);
      assertThat(Stacks.reservedBytes(stack)).isEqualTo(first + 2 * first);
      frame.allocate(2 * first);
      assertThat(Stacks.reservedBytes(stack)).isEqualTo(first + 2 * first + 4 * first);
    }
  }

  @Test
  void theAllocatorGetsItsSlabsBack() {
    LongStream addresses =
        LongStream.range(0, 1000)
            .map(_ -> {
              try (NativeStack own = NativeStack.open();
                  Arena frame = own.push()) {
                return frame.allocate(1).address();
              }
            });

    assertThat(addresses.distinct().count()).isLessThan(1000);
  }

  @Test
  void randomFramesNeverOverlapAndARepeatNeedsNoNewSlab() {
    long reserved = 0;
    for (int round = 0; round < 20; round++) {
      reserved = Stacks.reservedBytes(stack);
      fill(new Random(20261225), 1);
    }
    assertThat(Stacks.reservedBytes(stack)).isEqualTo(reserved).isGreaterThan(2 << 20);
  }

  private void fill(Random random, int depth) {
    try (Arena frame = stack.push()) {
      List<MemorySegment> segments = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        long bytes = depth == 2 && i == 0 ? 2 << 20 : random.nextLong(1L << random.nextInt(16));
        long alignment = 1L << random.nextInt(15);
        MemorySegment segment = frame.allocate(bytes, alignment);
        assertThat(segment.address() % alignment).isZero();
        assertFilled(segment, bytes, 0);
        segments.add(segment.fill((byte) (3 * depth + i)));
        if (depth < 4) {
          fill(random, depth + 1);
        }
      }
      for (int i = 0; i < 3; i++) {
        assertFilled(segments.get(i), segments.get(i).byteSize(), 3 * depth + i);
      }
    }
  }

  private static void assertFilled(MemorySegment segment, long bytes, int value) {
    assertThat(segment.mismatch(MemorySegment.ofArray(new byte[(int) bytes]).fill((byte) value)))
        .isEqualTo(-1);
  }

  @Test
  void forksMayUseASharedFramesMemoryButNotTheStack() {
    try (Scope scope = Scope.open()) {
      Arena frame = scope.own(stack.pushShared());
      MemorySegment cell = frame.allocate(JAVA_INT);

      join(
          scope.fork(() -> {
            cell.set(JAVA_INT, 0, 7);
            assertThatThrownBy(() -> frame.allocate(1)).isInstanceOf(WrongThreadException.class);
            assertThatThrownBy(frame::close).isInstanceOf(WrongThreadException.class);
            assertThatThrownBy(stack::push).isInstanceOf(WrongThreadException.class);
            assertThatThrownBy(stack::pushShared).isInstanceOf(WrongThreadException.class);
            assertThatThrownBy(stack::close).isInstanceOf(WrongThreadException.class);
            return null;
          }));

      assertThat(cell.get(JAVA_INT, 0)).isEqualTo(7);
    }
  }

  @Test
  @SuppressWarnings("restricted")
  void aFrameThatACleanUpActionPushedIsNotPoppedUnderIt() {
    List<Arena> pushed = new ArrayList<>();
    Arena frame = stack.push();
    var _ = frame.allocate(8).reinterpret(frame, _ -> pushed.add(stack.push()));

    assertThatIllegalStateException().isThrownBy(frame::close).withMessageContaining("frame 2");

    pushed.getFirst().close();
    frame.close();
  }

  @Test
  @SuppressWarnings("restricted")
  void aCleanUpActionThatThrowsStillPopsTheFrame() {
    var failure = new IllegalArgumentException();
    Arena frame = stack.push();
    long address =
        frame
            .allocate(8)
            .reinterpret(
                frame,
                _ -> {
                  throw failure;
                })
            .address();

    assertThatThrownBy(frame::close).isSameAs(failure);

    try (Arena next = stack.push()) {
      assertThat(next.allocate(8).address()).isEqualTo(address);
    }
  }
}
