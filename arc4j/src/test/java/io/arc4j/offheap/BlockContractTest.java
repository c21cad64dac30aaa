package io.arc4j.offheap;

import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.StrongContract;
import java.lang.foreign.ValueLayout;

class BlockContractTest extends StrongContract<Block> {
  @Override
  protected Strong<Block> create(Deinit<Object> deinit) {
    return OffHeap.unlimited().allocate(ValueLayout.JAVA_LONG, deinit::run);
  }
}
