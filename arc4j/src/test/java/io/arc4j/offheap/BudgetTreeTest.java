package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class BudgetTreeTest {
  @ParameterizedTest
  @EnumSource
  void aRefusalNamesTheBudgetThatWasFullAndChargesNone(Kind kind) {
    OffHeap root = kind.withRoomFor(2);
    OffHeap tenant = root.child("tenant", 1000);
    OffHeap connection = tenant.child("connection", 2000);
    OffHeap greedy = root.child("greedy", Long.MAX_VALUE);

    try (Strong<Block> _ = connection.allocate(600)) {
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> connection.allocate(401))
          .withMessageContaining("\"tenant\"")
          .withMessageContaining("requested=401, used=600, limit=1000, reserved=600");
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> greedy.allocate(2 * Kind.UNIT))
          .withMessageContaining("used=600, limit=2097152");

      assertThat(List.of(root, tenant, connection)).allMatch(heap -> heap.peakBytes() == 600);
      assertThat(greedy.peakBytes()).isZero();
      assertThat(tenant)
          .hasToString(
              "OffHeap[name=tenant, used=600, peak=600, reserved=600, mapped=0, limit=1000]");
    }
    assertThat(root.usedBytes()).isZero();
  }

  @Test
  void aMappingShowsInEachAncestorAndTakesNoRoom(@TempDir Path directory) throws IOException {
    OffHeap root = OffHeap.pooled(0);
    OffHeap child = root.child("child", 0);

    try (Strong<Block> _ =
        child.map(Files.writeString(directory.resolve("a"), "text"), READ_ONLY)) {
      assertThat(List.of(root, child)).allMatch(it -> it.mappedBytes() == 4 && it.usedBytes() == 0);
    }
    assertThat(root.mappedBytes() + child.mappedBytes()).isZero();
  }

  @Test
  void aChildNeedsANameAndALimit() {
    OffHeap root = OffHeap.unlimited();

    assertThat(root.limit()).isEqualTo(Long.MAX_VALUE);
    assertThatNullPointerException().isThrownBy(() -> root.child(null, 1)).withMessage("name");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> root.child("child", -1))
        .withMessageContaining("limit=-1");
  }

  @Test
  @LeakCheck.Off
  void aDroppedChildIsForgottenThoughItsClosedHandlesAndItsFuturesAreKept() {
    OffHeap root = OffHeap.pooled(1 << 20);
    List<WeakReference<String>> name = new ArrayList<>();
    List<Object> stale = new ArrayList<>();
    Threads.onAnotherThread(() -> {
      String fresh = "x".repeat(2);
      name.add(new WeakReference<>(fresh));
      OffHeap child = root.child(fresh, 8);
      try (Strong<Block> block = child.allocate(8)) {
        var future = child.allocateWhenAvailable(8, Runnable::run);
        stale.addAll(List.of(block, future, future.thenAccept(Strong::close)));
      }
    });

    assertThat(Threads.isCollected(name.getFirst())).isTrue();
    assertThat(root.peakBytes()).isEqualTo(8);
    assertThat(stale).hasSize(3);
  }

  private record Node(OffHeap heap, Node parent) {
    boolean isUnder(Node other) {
      return equals(other) || (parent != null && parent.isUnder(other));
    }
  }

  private record Live(Node node, Strong<Block> block, byte mark) {
    static Live mark(Node node, Strong<Block> block, byte mark) {
      try (View view = View.confined(block)) {
        assertThat(holdsOnly(view, (byte) 0)).as("zeroed").isTrue();
        view.segment().fill(mark);
      }
      return new Live(node, block, mark);
    }

    void checkAndClose() {
      try (block;
          View view = View.confined(block)) {
        assertThat(holdsOnly(view, mark)).as("kept its contents").isTrue();
      }
    }

    private static boolean holdsOnly(View view, byte value) {
      byte[] expected = new byte[(int) view.segment().byteSize()];
      Arrays.fill(expected, value);
      return Arrays.equals(view.segment().toArray(JAVA_BYTE), expected);
    }
  }

  private record Waiting(Node node, CompletableFuture<Strong<Block>> future) {}

  @ParameterizedTest
  @CsvSource({"POOLED, 1", "POOLED, 2", "POOLED, 3", "LIMITED, 4", "LIMITED, 5"})
  @LeakCheck.Off // For speed. The gauges show a leak.
  void blocksKeepTheirContentsGaugesAddUpAndNoWaiterIsForgotten(Kind kind, long seed) {
    var random = new Random(seed);
    List<Node> nodes = new ArrayList<>(List.of(new Node(kind.withRoomFor(2), null)));
    for (int i = 0; i < 8; i++) {
      Node parent = nodes.get(random.nextInt(nodes.size()));
      nodes.add(new Node(parent.heap.child("n" + i, random.nextLong(1 << 18, 1 << 21)), parent));
    }
    List<Live> live = new ArrayList<>();
    List<Waiting> waiting = new ArrayList<>();

    for (int step = 0; step < 4000 || !live.isEmpty(); step++) {
      Node node = nodes.get(random.nextInt(nodes.size()));
      long bytes = random.nextLong(1L << random.nextInt(10, 19));
      int choice = step < 4000 ? random.nextInt(20) : 0;
      if (choice < 9 && !live.isEmpty()) {
        live.remove(random.nextInt(live.size())).checkAndClose();
      } else if (choice < 14) {
        waiting.add(new Waiting(node, node.heap.allocateWhenAvailable(bytes, Runnable::run)));
      } else if (choice < 15 && !waiting.isEmpty()) {
        assertThat(waiting.remove(random.nextInt(waiting.size())).future.cancel(false)).isTrue();
      } else if (choice < 16) {
        node.heap.trim();
      } else {
        allocate(node, bytes, 1L << random.nextInt(14), live, (byte) (step | 1));
      }
      collect(waiting, live, (byte) (step | 1));
      nodes.forEach(each -> checkGauges(each, live));
    }

    assertThat(waiting).as("waiters, with every block closed").isEmpty();
  }

  private static void allocate(Node node, long bytes, long alignment, List<Live> live, byte mark) {
    try {
      Strong<Block> block = node.heap.allocate(bytes, alignment);
      assertThat(block.get().address() % alignment).isZero();
      live.add(Live.mark(node, block, mark));
    } catch (OffHeapLimitException full) {
      assertThat(live).isNotEmpty();
    }
  }

  /**
   * Takes the blocks that have come, and checks that none passed an earlier request of its budget.
   */
  private static void collect(List<Waiting> waiting, List<Live> live, byte mark) {
    List<Node> stillWaiting = new ArrayList<>();
    for (var each = waiting.iterator(); each.hasNext(); ) {
      Waiting request = each.next();
      if (request.future.isDone()) {
        assertThat(stillWaiting.contains(request.node)).as("passed").isFalse();
        live.add(Live.mark(request.node, request.future.join(), mark));
        each.remove();
      } else {
        stillWaiting.add(request.node);
      }
    }
  }

  private static void checkGauges(Node node, List<Live> live) {
    long expected =
        live.stream()
            .filter(it -> it.node.isUnder(node))
            .mapToLong(it -> it.block.get().byteSize())
            .sum();
    OffHeap heap = node.heap;
    assertThat(heap.usedBytes()).isEqualTo(expected);
    assertThat(heap.reservedBytes()).isBetween(expected, heap.limit());
    assertThat(heap.peakBytes()).isBetween(expected, heap.limit());
  }
}
