package io.arc4j.offheap.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.TreeMap;

/**
 * Addresses with no memory behind them, for systems that this machine is not. It checks each call.
 */
final class FakeSystem implements SystemMemory {
  private final int pageBytes;
  private final boolean unmapsParts;
  private final TreeMap<Long, Long> mapped = new TreeMap<>(); // From each start to its end.
  private long next = 1L << 32;

  volatile long mappedBytes;
  int maps;
  boolean refuses;

  FakeSystem(int pageBytes, boolean unmapsParts) {
    this.pageBytes = pageBytes;
    this.unmapsParts = unmapsParts;
  }

  @Override
  public int pageBytes() {
    return pageBytes;
  }

  @Override
  public boolean unmapsParts() {
    return unmapsParts;
  }

  @Override
  public synchronized long map(long bytes) {
    assertThat(bytes % pageBytes).isZero();
    if (refuses) {
      return 0;
    }
    mapped.put(next, next + bytes);
    mappedBytes = mappedBytes + bytes;
    maps++;
    next += bytes;
    return next - bytes;
  }

  @Override
  public synchronized boolean unmap(long address, long bytes) {
    assertThat((address | bytes) % pageBytes).isZero();
    assertThat(contains(address, bytes)).isTrue();
    if (refuses) {
      return false;
    }
    long start = mapped.floorKey(address);
    long end = mapped.remove(start);
    assertThat(unmapsParts || end - start == bytes).isTrue();
    if (start < address) {
      mapped.put(start, address);
    }
    if (address + bytes < end) {
      mapped.put(address + bytes, end);
    }
    mappedBytes = mappedBytes - bytes;
    return true;
  }

  synchronized boolean contains(long address, long bytes) {
    var mapping = mapped.floorEntry(address);
    return mapping != null && address + bytes <= mapping.getValue();
  }
}
