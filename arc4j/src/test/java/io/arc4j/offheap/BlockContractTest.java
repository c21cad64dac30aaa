package io.arc4j.offheap;

import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.StrongContract;
import java.lang.foreign.ValueLayout;

class BlockContractTest extends StrongContract<Block> {
  private static final OffHeap POOL = OffHeap.pooled(1 << 30);

  @Override
  protected Strong<Block> create(Deinit<Object> deinit) {
    return POOL.allocate(ValueLayout.JAVA_LONG, deinit::run);
  }
}
