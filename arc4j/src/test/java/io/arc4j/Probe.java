package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;

/** A resource that counts its closes, and records any use after the first. */
public final class Probe implements AutoCloseable {
  private final AtomicInteger closes = new AtomicInteger();
  private volatile boolean usedAfterClose;
  private volatile Thread closer;

  public Probe use() {
    if (closes.get() > 0) {
      usedAfterClose = true;
    }
    return this;
  }

  @Override
  public void close() {
    closer = Thread.currentThread();
    closes.incrementAndGet();
  }

  public Thread closer() {
    return closer;
  }

  public void assertOpen() {
    assertThat(closes).as("closes").hasValue(0);
  }

  public void assertClosedOnce() {
    assertThat(closes).as("closes").hasValue(1);
    assertThat(usedAfterClose).as("used after close").isFalse();
  }

  @Override
  public String toString() {
    throw new AssertionError("the library must not call a value's toString");
  }
}
