package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.arc4j.ChildProcess;
import io.arc4j.Strong;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Counts the garbage of compiled code, in a JVM that compiles in the foreground. */
@Tag("large")
class AllocationTest {
  private static final int CALLS = 100_000;
  private static final OffHeap HEAP = OffHeap.unlimited();

  @Test
  void aViewThatIsItsBlocksLastOwnerAllocatesLittle() throws Exception {
    String bytes =
        ChildProcess.java(List.of("-Xbatch", "--enable-native-access=ALL-UNNAMED"), getClass());
    assertThat(Long.parseLong(bytes)).isLessThanOrEqualTo(64);
  }

  /** Prints how many bytes a view adds to the life of a block. */
  public static void main(String[] args) {
    System.out.print(
        bytesPerCall(AllocationTest::closeThroughAView)
            - bytesPerCall(() -> HEAP.allocate(8).close()));
  }

  private static void closeThroughAView() {
    Strong<Block> block = HEAP.allocate(8);
    try (View view = View.confined(block)) {
      block.close();
      view.segment().set(ValueLayout.JAVA_LONG, 0, 1);
    }
  }

  /** Returns the figure of the last of several rounds. */
  private static long bytesPerCall(Runnable call) {
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = 0;
    for (int round = 0; round < 5; round++) {
      before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < CALLS; i++) {
        call.run();
      }
    }
    return (threads.getCurrentThreadAllocatedBytes() - before) / CALLS;
  }
}
