package io.arc4j.offheap.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.TreeMap;

/**
 * Addresses with no memory behind them, for systems and sizes that this machine has not. It checks
 * each call, and knows which pages would be resident.
 */
final class FakeSystem implements SystemMemory {
  private static final long FIRST_ADDRESS = 1L << 32;
  private static final int REAL_PAGE_BYTES = 4096;

  private final int pageBytes;
  private final boolean releasesParts;
  private final TreeMap<Long, Long> regions = new TreeMap<>(); // From each start to its size.
  private final BitSet resident = new BitSet();
  private long next = FIRST_ADDRESS;
  volatile long mappedBytes;
  long largestMapping = Long.MAX_VALUE;
  long faults;
  int calls;
  boolean refuses;

  FakeSystem(int pageBytes, boolean releasesParts) {
    this.pageBytes = pageBytes;
    this.releasesParts = releasesParts;
  }

  @Override
  public int pageBytes() {
    return pageBytes;
  }

  @Override
  public boolean releasesParts() {
    return releasesParts;
  }

  @Override
  public synchronized long map(long bytes) {
    assertThat(bytes % pageBytes).isZero();
    calls++;
    if (refuses || bytes > largestMapping) {
      return 0;
    }
    long start = next + pageBytes; // As badly aligned as it may be.
    regions.put(start, bytes);
    mappedBytes = mappedBytes + bytes;
    next = Extent.alignUp(start + bytes, Math.max(pageBytes, REAL_PAGE_BYTES));
    return start;
  }

  @Override
  public synchronized boolean unmap(long address, long bytes) {
    assertThat(regions).containsEntry(address, bytes);
    calls++;
    if (!refuses) {
      regions.remove(address);
      resident.clear(pageOf(address), pageOf(address + bytes - 1) + 1);
      mappedBytes = mappedBytes - bytes;
    }
    return !refuses;
  }

  @Override
  public synchronized boolean release(long address, long bytes) {
    assertThat(releasesParts && bytes > 0 && contains(address, bytes)).isTrue();
    assertThat((address | bytes) % pageBytes).isZero();
    calls++;
    if (!refuses) {
      resident.clear(pageOf(address), pageOf(address + bytes));
    }
    return !refuses;
  }

  /** Writes to all of a chunk. */
  synchronized Chunk touch(Chunk chunk) {
    assertThat(contains(chunk.start, chunk.span())).isTrue();
    for (int page = pageOf(chunk.start); page <= pageOf(chunk.end - 1); page++) {
      faults += resident.get(page) ? 0 : 1;
      resident.set(page);
    }
    return chunk;
  }

  synchronized long residentBytes() {
    return (long) resident.cardinality() * REAL_PAGE_BYTES;
  }

  synchronized int regionCount() {
    return regions.size();
  }

  synchronized boolean contains(long address, long bytes) {
    var region = regions.floorEntry(address);
    return region != null && address + bytes <= region.getKey() + region.getValue();
  }

  private static int pageOf(long address) {
    return Math.toIntExact((address - FIRST_ADDRESS) / REAL_PAGE_BYTES);
  }
}
