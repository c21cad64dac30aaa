package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A close must not free memory that a call into C is using. */
class InUseTest {
  /** Has C's {@code qsort} sort the segment's two longs, and runs the body as it compares them. */
  @SuppressWarnings("restricted")
  private static Throwable thrownDuringACall(MemorySegment segment, Runnable body)
      throws Throwable {
    var thrown = new AtomicReference<Throwable>();
    Callable<Integer> compare =
        () -> {
          thrown.set(catchThrowable(body::run));
          return 0;
        };
    MethodHandle call =
        MethodHandles.lookup()
            .bind(compare, "call", MethodType.methodType(Object.class))
            .asType(MethodType.methodType(int.class));
    Linker linker = Linker.nativeLinker();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment comparator =
          linker.upcallStub(
              MethodHandles.dropArguments(call, 0, long.class, long.class),
              FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG),
              arena);
      linker
          .downcallHandle(
              linker.defaultLookup().find("qsort").orElseThrow(),
              FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
          .invokeExact(segment, 2L, 8L, comparator);
    }
    return thrown.get();
  }

  @Test
  void aViewStaysOpenUntilItIsClosedAgain() throws Throwable {
    try (Strong<Block> block = OffHeap.unlimited().allocate(16);
        View view = View.shared(block)) {
      assertThat(thrownDuringACall(view.segment(), view::close))
          .hasMessageContaining("View cannot close");
      assertThat(view.segment().get(JAVA_LONG, 0)).isZero();
    }
  }

  @Test
  void aBudgetsArenaKeepsItsMemoryUntilItIsClosedAgain() throws Throwable {
    OffHeap budget = OffHeap.unlimited();
    try (Arena arena = budget.openArena()) {
      assertThat(thrownDuringACall(arena.allocate(16), arena::close))
          .isInstanceOf(IllegalStateException.class);
      assertThat(budget.usedBytes()).isEqualTo(16);
    }
    assertThat(budget.usedBytes()).isZero();
  }

  @Test
  void aFileWhoseLastOwnerClosesIsUnmappedAfterTheCall(@TempDir Path directory) throws Throwable {
    OffHeap budget = OffHeap.unlimited();
    Path file = Files.write(directory.resolve("file"), new byte[16]);
    View view;
    try (Strong<Block> block = budget.map(file, FileChannel.MapMode.READ_WRITE)) {
      view = View.shared(block);
    }
    MemorySegment segment = view.segment();

    Throwable thrown =
        thrownDuringACall(
            segment,
            () -> {
              view.close();
              assertThat(budget.mappedBytes()).isEqualTo(16);
              assertThat(segment.get(JAVA_LONG, 0)).isZero();
            });

    assertThat(thrown).isNull();
    while (budget.mappedBytes() != 0 && !Thread.currentThread().isInterrupted()) {
      Thread.onSpinWait();
    }
    assertThat(segment.scope().isAlive()).isFalse();
  }

  @Test
  void theStackOfAThreadThatHasEndedKeepsItsMemoryUntilItIsClosedAgain() throws Throwable {
    record Left(NativeStack stack, MemorySegment segment) {}
    var opener =
        new FutureTask<>(() -> {
          NativeStack stack = NativeStack.open();
          return new Left(stack, stack.pushShared().allocate(16));
        });
    Threads.startDaemon(opener).join();
    Left left = opener.get();

    assertThat(thrownDuringACall(left.segment, left.stack::close))
        .isInstanceOf(IllegalStateException.class);
    assertThat(Stacks.reservedBytes(left.stack)).isPositive();

    left.stack.close();
    assertThat(Stacks.reservedBytes(left.stack)).isZero();
  }
}
