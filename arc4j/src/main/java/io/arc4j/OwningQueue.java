package io.arc4j;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.count.Frame;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Owners;
import io.arc4j.internal.owner.Results;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A bounded first-in, first-out queue that owns its items. Each item is either taken, and then
 * belongs to the taker, or closed by the queue.
 *
 * {@snippet class = "io.arc4j.AsyncSnippets" region = "queue"}
 *
 * <p>Any thread may use the queue. Putting an item <i>happens-before</i> taking it. No item is
 * closed under the queue's lock.
 *
 * @param <O> the type of the items
 */
public final class OwningQueue<O extends Owner> extends AbstractOwner {
  // This is not a wrapper of a BlockingQueue, because none of those can wake its waiters for good.

  private static final int FIRST_ROOM = 16;

  private final int capacity;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition notEmpty = lock.newCondition();
  private final Condition notFull = lock.newCondition();
  @NotOwned private final Frame leftOver;

  // Guarded by the lock until the queue is closed. After that only the closer touches the items.
  private ArrayDeque<O> items = new ArrayDeque<>(FIRST_ROOM);
  private int room = FIRST_ROOM;
  private boolean finished;
  private volatile boolean closed;

  /**
   * Makes an empty queue. Its memory grows with its items, so the capacity may be very large.
   *
   * @param capacity the most items that it holds
   * @throws IllegalArgumentException if the capacity is not positive
   */
  public OwningQueue(int capacity) {
    if (capacity <= 0) {
      throw new IllegalArgumentException(
          "The capacity must be positive (capacity=" + capacity + ").");
    }
    this.capacity = capacity;
    this.leftOver = new LeftOver();
  }

  /**
   * Adds an item, and waits for room if necessary. If this throws, it has closed the item.
   *
   * @param item the item
   * @throws InterruptedException if this thread is interrupted before the item is in the queue
   * @throws IllegalStateException if the queue is finished or closed, or becomes so meanwhile
   * @throws IllegalArgumentException if only this thread can close the item
   */
  public void put(@Consumed O item) throws InterruptedException {
    O unplaced = accept(item);
    try {
      lock.lockInterruptibly();
      try {
        while (!finished && items.size() == capacity) {
          notFull.await();
        }
        if (finished) {
          throw new IllegalStateException(
              "OwningQueue was given an item after finish() or close(). The item has been closed.");
        }
        add(unplaced);
        unplaced = null;
      } finally {
        lock.unlock();
      }
    } catch (InterruptedException | RuntimeException | Error failure) {
      CleanUp.reject(unplaced, failure);
      throw failure;
    }
  }

  /**
   * Adds an item if there is room now, and otherwise closes it.
   *
   * @param item the item
   * @return false if the queue is full, finished or closed
   * @throws IllegalArgumentException if only this thread can close the item
   * @throws DeinitException if closing the item threw a checked exception; others pass through
   */
  public boolean offer(@Consumed O item) {
    O unplaced = accept(item);
    try {
      lock.lock();
      try {
        if (!finished && items.size() < capacity) {
          add(unplaced);
          unplaced = null;
          return true;
        }
      } finally {
        lock.unlock();
      }
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(unplaced, failure);
      throw failure;
    }
    Results.discard(unplaced);
    return false;
  }

  /**
   * Removes the oldest item, and waits for one if necessary.
   *
   * @return the item, which the caller must close; or null if the queue is closed, or is finished
   *     and empty
   * @throws InterruptedException if this thread is interrupted before it has an item
   */
  public @Nullable O take() throws InterruptedException {
    lock.lockInterruptibly();
    try {
      while (!finished && items.isEmpty()) {
        notEmpty.await();
      }
      return remove();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Removes the oldest item, and waits a limited time for one if necessary.
   *
   * @param timeout how long to wait; zero or less only looks
   * @return the item, which the caller must close; or null if the time ran out, or as for {@link
   *     #take}
   * @throws InterruptedException if this thread is interrupted before it has an item
   */
  public @Nullable O poll(Duration timeout) throws InterruptedException {
    long nanos = NANOSECONDS.convert(requireNonNull(timeout, "timeout"));
    lock.lockInterruptibly();
    try {
      while (!finished && items.isEmpty() && nanos > 0) {
        nanos = notEmpty.awaitNanos(nanos);
      }
      return remove();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Counts the items.
   *
   * @return how many there are to take, which is none once the queue is closed
   */
  public int size() {
    lock.lock();
    try {
      return closed ? 0 : items.size();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Refuses further items, those of waiting producers too. Takers get what is in the queue, and
   * then null. The queue must still be closed, in case they leave something.
   */
  public void finish() {
    end(/* closing= */ false);
  }

  /**
   * Wakes every waiter, and then closes the items that are left, oldest first, whatever fails. Does
   * nothing if the queue is already closed.
   *
   * @throws DeinitException if the first failure was a checked exception; others pass through
   */
  @Override
  public void close() {
    Teardown.run(release());
  }

  @Override
  @Nullable Step release() {
    return end(/* closing= */ true) ? leftOver : null;
  }

  @Override
  boolean needsClosing() {
    return !closed;
  }

  private O accept(@Consumed O item) {
    O taken = Consuming.take(requireNonNull(item, "item"));
    Results.refuseIfConfined(taken, "put in an OwningQueue");
    return taken;
  }

  private void add(O item) {
    if (items.size() == room) {
      // An ArrayDeque that runs out of memory as it grows loses its items, so this one never grows.
      int doubled = (int) Math.min(2L * room, capacity);
      var larger = new ArrayDeque<O>(doubled);
      larger.addAll(items);
      items = larger;
      room = doubled;
    }
    notEmpty.signal(); // First, so that nothing can fail once the item is in.
    items.addLast(item);
  }

  private @Nullable O remove() {
    if (closed || items.isEmpty()) {
      return null;
    }
    notFull.signal();
    return items.pollFirst();
  }

  /** Returns false if the queue was closed already. */
  private boolean end(boolean closing) {

    lock.lock();
    try {
      boolean wasOpen = !closed;
      finished = true;
      closed = closing || !wasOpen;
      notEmpty.signalAll();
      notFull.signalAll();
      return wasOpen;
    } finally {
      lock.unlock();
    }
  }

  private final class LeftOver extends Frame {
    @Override
    protected boolean advance() {
      return !items.isEmpty();
    }

    @Override
    protected @Nullable Step closePart() {
      return Owners.get().release(items.removeFirst());
    }
  }
}
