package io.arc4j.internal;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RejectedExecutionException;

/** A latch that lets a {@link ForkJoinPool} replace a waiting worker, but does not insist on it. */
public final class Gate implements ForkJoinPool.ManagedBlocker {
  private final CountDownLatch latch = new CountDownLatch(1);

  public void open() {
    latch.countDown();
  }

  /** Waits until the gate opens or, if allowed, until an interrupt. The flag stays set. */
  public void await(boolean interruptible) {
    Trampoline.catchUp();
    boolean interrupted = false;
    boolean managed = true;
    try {
      while (!isReleasable() && !(interrupted && interruptible)) {
        try {
          if (managed) {
            ForkJoinPool.managedBlock(this);
          } else {
            latch.await();
          }
        } catch (RejectedExecutionException noSpareThread) {
          managed = false;
        } catch (InterruptedException e) {
          interrupted = true;
          managed = false; // A pool that is stopping would throw this again at once.
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public boolean block() throws InterruptedException {
    latch.await();
    return true;
  }

  @Override
  public boolean isReleasable() {
    return latch.getCount() == 0;
  }
}
