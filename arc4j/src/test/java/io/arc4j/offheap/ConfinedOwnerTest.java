package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Owner;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Views and stacks as owners, where the thread that closes them matters. */
class ConfinedOwnerTest {
  private final OffHeap heap = OffHeap.unlimited();

  @Test
  void aForkMayNeitherGiveAwayNorReturnWhatOnlyItCanClose() {
    try (Strong<Block> block = heap.allocate(8);
        Scope scope = Scope.open()) {
      for (Callable<Owner> open :
          List.<Callable<Owner>>of(() -> View.confined(block), NativeStack::open)) {
        for (Future<?> fork : List.of(scope.fork(open), scope.fork(() -> scope.own(open.call())))) {
          assertThatThrownBy(fork::get)
              .cause()
              .isInstanceOf(IllegalArgumentException.class)
              .hasMessageContaining("Strong handle");
        }
      }
      assertThat(block.counts().strong()).isOne();
    }
  }

  @Test
  void aSharedViewThatNobodyFetchesIsClosed() {
    try (Strong<Block> block = heap.allocate(8);
        Scope scope = Scope.open()) {
      var _ = scope.fork(() -> View.shared(block));
      var _ = scope.fork(() -> scope.own(View.shared(block)).segment().byteSize());
    }
    assertThat(heap.usedBytes()).isZero();
  }

  @Test
  void anyThreadMayCloseTheStackOfOneThatHasEnded() throws Exception {
    record Left(NativeStack stack, MemorySegment shared) {}
    var task =
        new FutureTask<>(() -> {
          NativeStack stack = NativeStack.open();
          var _ = stack.push().allocate(100_000);
          return new Left(stack, stack.pushShared().allocate(JAVA_LONG));
        });
    Thread.ofVirtual().start(task).join();
    Left left = Threads.join(task);

    left.stack.close();
    left.stack.close();

    assertThat(Stacks.reservedBytes(left.stack)).isZero();
    assertThatIllegalStateException().isThrownBy(() -> left.shared.get(JAVA_LONG, 0));
  }

  @Test
  void aProjectionOfAnUnlinkedSliceStillOpensAView() {
    Strong<Block> head;
    try (Strong<Block> whole = heap.allocate(16)) {
      head = Block.slice(whole, 8, 8);
    }
    for (int i = 0; i < 10; i++) {
      try (Strong<Block> previous = head) {
        head = previous.project(block -> block);
      }
    }
    try (Strong<Block> last = head;
        View view = View.confined(last)) {
      assertThat(view.segment().get(JAVA_LONG, 0)).isZero();
    }
    assertThat(heap.usedBytes()).isZero();
  }
}
