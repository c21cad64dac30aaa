package io.arc4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.arc4j.OwningQueue;
import io.arc4j.RefCounts;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.offheap.Block;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecipesTest {
  @Test
  void aConnectionWithASlowConsumerWaitsAndHoldsNoOtherUp(@TempDir Path directory)
      throws Exception {
    var pool = new BufferPool();
    Path large = Files.write(directory.resolve("large"), new byte[100_000]);
    Path small = Files.writeString(directory.resolve("small"), "text");
    try (var slow = new OwningQueue<Strong<Block>>(100);
        var other = new OwningQueue<Strong<Block>>(100);
        var fromLarge = FileChannel.open(large);
        var fromSmall = FileChannel.open(small)) {
      var pumping =
          new FutureTask<Void>(() -> {
            pool.pump("slow", fromLarge, slow);
            return null;
          });
      Thread thread = Thread.ofPlatform().start(pumping);
      while (thread.isAlive() && thread.getState() != Thread.State.TIMED_WAITING) {
        Thread.onSpinWait();
      }
      assertThat(pool.usedBytes()).isEqualTo(BufferPool.BYTES_PER_CONNECTION);

      pool.pump("other", fromSmall, other);

      assertThat(drain(other)).isEqualTo(4);
      assertThat(drain(slow)).isEqualTo(100_000);
      pumping.get();
    }
    assertThat(pool.usedBytes()).isZero();
  }

  private static long drain(OwningQueue<Strong<Block>> queue) throws InterruptedException {
    long bytes = 0;
    while (true) {
      try (Strong<Block> next = queue.take()) {
        if (next == null) {
          return bytes;
        }
        bytes += next.get().byteSize();
      }
    }
  }

  @Test
  void aTreeFallsWithItsRootButForTheNodesThatHaveOtherOwners() {
    try (Strong<TreeNode> root = TreeNode.root("root");
        Strong<TreeNode> branch = TreeNode.add(root, "branch");
        Strong<TreeNode> leaf = TreeNode.add(branch, "leaf")) {
      branch.close();
      assertThat(leaf.get().path()).isEqualTo("root/branch/leaf");

      root.close();

      assertThat(leaf.get().path()).isEqualTo("leaf");
      assertThat(root.counts().state()).isEqualTo(RefCounts.State.DEAD);
      assertThat(branch.counts().state()).isEqualTo(RefCounts.State.FREED);
    }
  }

  @Test
  void aReaderKeepsItsVersionOfTheIndexThroughASwapAndAClose(@TempDir Path directory)
      throws Exception {
    Path first = Files.write(directory.resolve("first"), new byte[] {1});
    Path second = Files.write(directory.resolve("second"), new byte[] {2});
    Use<MemorySegment, Byte, RuntimeException> version = bytes -> bytes.get(JAVA_BYTE, 0);
    try (var index = new MappedIndex();
        var otherThread = Executors.newSingleThreadExecutor()) {
      index.replace(first);

      List<Byte> seen =
          index.read(old -> {
            Future<Byte> newer =
                otherThread.submit(() -> {
                  try (index) {
                    index.replace(second);
                    return index.read(version);
                  }
                });
            return List.of(newer.get(), version.apply(old));
          });

      assertThat(seen).containsExactly((byte) 2, (byte) 1);
      assertThatIllegalStateException().isThrownBy(() -> index.read(version));
    }
  }
}
