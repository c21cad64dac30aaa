package io.arc4j;

import static io.arc4j.CountWord.HANDED_OFF;
import static io.arc4j.CountWord.hasAny;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.arc4j.RefCounts.State;
import io.arc4j.internal.Counted;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The counts of a promoted object, and all that its weak handles point at. Methods that share a
 * name with one of {@link HeapObject} do the same job, on a word for each count.
 */
final class SideTable<T> implements Counted {
  private static final int FLAG_BITS = 3;
  private static final long ONE = 1L << FLAG_BITS;
  static final long MAX_COUNT = Long.MAX_VALUE >>> FLAG_BITS;

  /** The sign, so that a test for a count above zero also rules out an immortal object. */
  private static final long IMMORTAL = Long.MIN_VALUE;

  private static final long DONE = 1;

  /** The strong word of an object whose {@link Strong#cyclic} factory is still running. */
  private static final long UNBORN = 1 << 1;

  /** A word that has not been copied from the inline word yet. No word returns to this value. */
  private static final long EMPTY = 1 << 2;

  private static final VarHandle STRONG = Fields.find(MethodHandles.lookup(), "strong", long.class);
  private static final VarHandle UNOWNED =
      Fields.find(MethodHandles.lookup(), "unowned", long.class);
  private static final VarHandle WEAK = Fields.find(MethodHandles.lookup(), "weak", long.class);
  private static final VarHandle WAITERS =
      Fields.find(MethodHandles.lookup(), "waiters", CountDownLatch.class);

  // EMPTY, UNBORN, or | IMMORTAL | count (60) | 0 0 | HANDED_OFF |    count == 0 is final
  private volatile long strong = EMPTY;

  // EMPTY, or | 0 | count (60) | 0 0 | DONE |                    DONE with count == 0 is final
  private volatile long unowned = EMPTY;

  // Only counts() reads it, as the collector frees the table. 2^63 increments take centuries.
  private volatile long weak;

  // Null from FREED on.
  private volatile @Nullable HeapObject<T> object;

  // What the deinit threw. Written before DONE and read after it.
  private volatile @Nullable Throwable failure;

  // Made by the first thread to await the deinit.
  private volatile @Nullable CountDownLatch waiters;

  // For error messages, which outlive the object.
  private volatile Class<?> type;

  SideTable(HeapObject<T> object) {
    this.object = object;
    this.type = object.type();
  }

  static <T> SideTable<T> unborn(HeapObject<T> object) {
    var table = new SideTable<>(object);
    table.strong = UNBORN;
    table.unowned = 0;
    return table;
  }

  // An unborn object has only weak handles, and they write neither word, so stores are enough.

  void bear(Class<?> type) {
    this.type = type;
    strong = ONE;
  }

  void abandon() {
    strong = 0;
    finishDeinit(/* failure= */ null);
  }

  /**
   * Copies the counts from the frozen inline word, unless that has been done. Any number of threads
   * may race here: they all copy the same values, and only the first copy of each word lands.
   */
  void fillFrom(long frozenWord) {
    if (unowned == EMPTY) {
      long strongFlags =
          (frozenWord & HANDED_OFF) | (hasAny(frozenWord, CountWord.IMMORTAL) ? IMMORTAL : 0);
      STRONG.compareAndSet(this, EMPTY, CountWord.strong(frozenWord) * ONE | strongFlags);
      UNOWNED.compareAndSet(
          this,
          EMPTY,
          CountWord.unowned(frozenWord) * ONE | (hasAny(frozenWord, CountWord.DONE) ? DONE : 0));
    }
  }

  @Override
  public Counted canonical() {
    HeapObject<T> current = object;
    return current == null ? this : current;
  }

  @Override
  public Class<?> type() {
    return type;
  }

  boolean hasOwner() {
    return count(strong) > 0;
  }

  RefCounts counts() {
    long strongWord = strong;
    long unownedWord = unowned;
    long owners = hasAny(strongWord, IMMORTAL) ? Long.MAX_VALUE : count(strongWord);
    long weakCount = weak;
    boolean live = owners > 0 || strongWord == UNBORN;
    var state = State.of(live, hasAny(unownedWord, DONE), count(unownedWord), weakCount);
    return new RefCounts(state, owners, count(unownedWord), weakCount, /* hasSideTable= */ true);
  }

  // The strong count

  /** Returns the object with a strong count for the caller, or null if it has no owner. */
  @Nullable HeapObject<T> weakLoadStrong() {
    return incrementOnce() || tryIncrement() ? object : null;
  }

  /** One attempt at the usual case. It fails on an EMPTY word, so the table need not be filled. */
  boolean incrementOnce() {
    long current = strong;
    return current + ONE >= 2 * ONE && STRONG.compareAndSet(this, current, current + ONE);
  }

  /** Likewise. It leaves the last count to {@link #decrement}. */
  boolean decrementOnce(int stopAt) {
    long current = strong;
    return current >= 2 * ONE
        && !hasAny(current, stopAt)
        && STRONG.compareAndSet(this, current, current - ONE);
  }

  boolean tryIncrement() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = strong;
      if (count(current) == 0) {
        return false;
      } else if (hasAny(current, IMMORTAL)
          || STRONG.compareAndSet(this, current, plusOne(current))) {
        return true;
      }
    }
  }

  int decrement(int stopAt) {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = strong;
      if (hasAny(current, stopAt)) {
        return HeapObject.REFUSED;
      } else if (hasAny(current, IMMORTAL)) {
        return HeapObject.SHARED;
      } else if (STRONG.compareAndSet(this, current, current - ONE)) {
        return count(current) == 1 ? HeapObject.LAST : HeapObject.SHARED;
      }
    }
  }

  boolean tryHandOff() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = strong;
      if (count(current) == 0) {
        return false;
      } else if (hasAny(current, HANDED_OFF)
          || STRONG.compareAndSet(this, current, current | HANDED_OFF)) {
        return true;
      }
    }
  }

  // The unowned count

  boolean tryIncrementUnowned() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = unowned;
      if (current == DONE) {
        return false;
      } else if (UNOWNED.compareAndSet(this, current, plusOne(current))) {
        return true;
      }
    }
  }

  boolean decrementUnowned() {
    return forgetObjectIfFreed((long) UNOWNED.getAndAdd(this, -ONE) - ONE);
  }

  boolean finishDeinit(@Nullable Throwable failure) {
    this.failure = failure;
    boolean freed = forgetObjectIfFreed((long) UNOWNED.getAndAdd(this, DONE) + DONE);
    CountDownLatch latch = waiters;
    if (latch != null) {
      latch.countDown();
    }
    return freed;
  }

  private boolean forgetObjectIfFreed(long unownedWord) {
    if (unownedWord != DONE) {
      return false;
    }
    object = null;
    return true;
  }

  // The weak count

  void addWeak(long delta) {
    WEAK.getAndAdd(this, delta);
  }

  boolean awaitDeinit(Duration timeout) throws InterruptedException, ExecutionException {
    var fresh = new CountDownLatch(1);
    var earlier = (CountDownLatch) WAITERS.compareAndExchange(this, null, fresh);
    CountDownLatch latch = earlier == null ? fresh : earlier;
    // We write `waiters` and then read DONE; finishDeinit writes DONE and then reads `waiters`. All
    // four are volatile, so one side sees the other. Test: LifeCycleRaces.AwaitAgainstLastClose.
    if (!hasAny(unowned, DONE) && !latch.await(NANOSECONDS.convert(timeout), NANOSECONDS)) {
      return false;
    }
    Throwable cause = failure;
    if (cause != null) {
      throw new ExecutionException(Failures.cleanUpFailed(type), cause);
    }
    return true;
  }

  void addPhantomCounts(long strong, long unowned) {
    STRONG.getAndAdd(this, strong * ONE);
    UNOWNED.getAndAdd(this, unowned * ONE);
  }

  private static long count(long word) {
    return (word >>> FLAG_BITS) & MAX_COUNT;
  }

  private long plusOne(long word) {
    long next = word + ONE;
    if (next < 0) {
      throw Failures.tooManyHandles(type, MAX_COUNT);
    }
    return next;
  }
}
