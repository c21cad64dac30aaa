package example;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;

final class App {
  private App() {}

  static long roundTrip(long value) {
    try (Strong<Block> block = OffHeap.unlimited().allocate(8);
        View view = View.confined(block)) {
      view.segment().set(JAVA_LONG, 0, value);
      return view.segment().get(JAVA_LONG, 0);
    }
  }
}
