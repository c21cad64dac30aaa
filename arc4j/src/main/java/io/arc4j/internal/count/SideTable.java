package io.arc4j.internal.count;

import static io.arc4j.internal.count.CountWord.HANDED_OFF;
import static io.arc4j.internal.count.CountWord.hasAny;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Trampoline;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * The counts of a promoted object, and all that its weak handles point at. Methods that share a
 * name with one of {@link ControlBlock} do the same job, on a word for each count.
 */
public final class SideTable<T> implements Counted {
  private static final int FLAG_BITS = 3;
  private static final long ONE = 1L << FLAG_BITS;
  public static final long MAX_COUNT = Long.MAX_VALUE >>> FLAG_BITS;

  /** The sign, so that a test for a count above zero also rules out an immortal object. */
  private static final long IMMORTAL = Long.MIN_VALUE;

  private static final long DONE = 1;

  /** The strong word of an object that has no value yet. */
  private static final long UNBORN = 1 << 1;

  /** A word that has not been copied from the inline word yet. No word returns to this value. */
  private static final long EMPTY = 1 << 2;

  private static final VarHandle STRONG = Fields.find(MethodHandles.lookup(), "strong", long.class);
  private static final VarHandle UNOWNED =
      Fields.find(MethodHandles.lookup(), "unowned", long.class);
  private static final VarHandle WEAK = Fields.find(MethodHandles.lookup(), "weak", long.class);

  private static final VarHandle PLAN = Fields.find(MethodHandles.lookup(), "plan", Plan.class);

  // EMPTY, UNBORN, or | IMMORTAL | count (60) | 0 0 | HANDED_OFF |    count == 0 is final
  private volatile long strong = EMPTY;

  // EMPTY, or | 0 | count (60) | 0 0 | DONE |                    DONE with count == 0 is final
  private volatile long unowned = EMPTY;

  // Only counts() reads it, as the collector frees the table. 2^63 increments take centuries.
  private volatile long weak;

  // Null from FREED on.
  private volatile @Nullable ControlBlock<T> object;

  // What the deinit threw. Written before DONE and read after it.
  private volatile @Nullable Throwable failure;

  // The deinit will never run, and `failure` says why.
  private volatile boolean isRefused;

  // Set at most once.
  private volatile @Nullable Plan plan;

  // For error messages, which outlive the object.
  private volatile Type type;

  SideTable(ControlBlock<T> object) {
    this.object = object;
    this.type = object.type();
  }

  static <T> SideTable<T> unborn(ControlBlock<T> object) {
    var table = new SideTable<>(object);
    table.strong = UNBORN;
    table.unowned = 0;
    return table;
  }

  // An unborn object has only weak handles, and they write neither word, so stores are enough.

  void initialize(Type type) {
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
      casStrong(EMPTY, CountWord.strong(frozenWord) * ONE | strongFlags);
      casUnowned(
          EMPTY,
          CountWord.unowned(frozenWord) * ONE | (hasAny(frozenWord, CountWord.DONE) ? DONE : 0));
    }
  }

  @Override
  public Counted canonical() {
    ControlBlock<T> current = object;
    return current == null ? this : current;
  }

  @Override
  public Type type() {
    return type;
  }

  /** Tells whether the strong count is above zero. */
  public boolean hasOwner() {
    return count(strong) > 0;
  }

  public Counts counts() {
    long strongWord = strong;
    long unownedWord = unowned;
    long owners = hasAny(strongWord, IMMORTAL) ? Long.MAX_VALUE : count(strongWord);
    boolean live = owners > 0 || strongWord == UNBORN;
    return new Counts(
        live, hasAny(unownedWord, DONE), owners, count(unownedWord), weak, /* promoted= */ true);
  }

  @Nullable Plan plan() {
    return plan;
  }

  /** Returns the plan that is set now, which is this one unless there was an earlier. */
  Plan offerPlan(Plan fresh) {
    var earlier = (Plan) PLAN.compareAndExchange(this, (Plan) null, fresh);
    return earlier == null ? fresh : earlier;
  }

  /** Others may wait for this teardown, so it must not start with too little stack to end. */
  void beforeLastDecrement() {
    if (plan != null) {
      Headroom.require();
    }
  }

  // The strong count

  /** Returns the object, or null once it has been freed. It may have no owner. */
  public @Nullable ControlBlock<T> peekObject() {
    return object;
  }

  /** One attempt at the usual case. It fails on an EMPTY word, so the table need not be filled. */
  public boolean incrementOnce() {
    long current = strong;
    return canAdd(current) && casStrong(current, current + ONE);
  }

  /** One attempt to give up a count that is not the last. */
  boolean decrementOnce(int stopAt) {
    long current = strong;
    return isShared(current, stopAt) && casStrong(current, current - ONE);
  }

  private static boolean canAdd(long word) {
    return word + ONE >= 2 * ONE;
  }

  private static boolean isShared(long word, int stopAt) {
    return word >= 2 * ONE && !hasAny(word, stopAt);
  }

  boolean tryIncrement() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = strong;
      if (count(current) == 0) {
        return false;
      } else if (hasAny(current, IMMORTAL) || casStrong(current, plusOne(current))) {
        return true;
      }
    }
  }

  int decrement(int stopAt) {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = strong;
      if (hasAny(current, stopAt)) {
        return ControlBlock.REFUSED;
      } else if (hasAny(current, IMMORTAL)) {
        return ControlBlock.SHARED;
      }
      int outcome = count(current) == 1 ? ControlBlock.LAST : ControlBlock.SHARED;
      if (outcome == ControlBlock.LAST) {
        beforeLastDecrement();
      }
      if (casStrong(current, current - ONE)) {
        return outcome;
      }
    }
  }

  boolean tryHandOff() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = strong;
      if (count(current) == 0) {
        return false;
      } else if (hasAny(current, HANDED_OFF) || casStrong(current, current | HANDED_OFF)) {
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
      } else if (casUnowned(current, plusOne(current))) {
        return true;
      }
    }
  }

  boolean decrementUnowned() {
    boolean freed = addUnowned(-ONE) == DONE;
    if (freed) {
      object = null;
    }
    return freed;
  }

  boolean finishDeinit(@Nullable Throwable failure) {
    this.failure = failure;
    boolean freed = addUnowned(DONE) == DONE;
    if (freed) {
      object = null;
    }

    return freed;
  }

  // The weak count

  public void addWeak(long delta) {
    WEAK.getAndAdd(this, delta);
  }

  /** Waits for the deinit. Returns whether it is over, or has been refused. */
  public boolean awaitDeinit(Duration timeout) throws InterruptedException {
    ControlBlock<T> current = object;
    if (current == null || hasOutcome()) {
      return true;
    }
    Trampoline.catchUp();
    var latch = new CountDownLatch(1);
    Listeners listeners = Plan.of(current).listeners();
    Listeners.Entry entry = listeners.add(Event.DEINITED, failure -> latch.countDown());
    try {
      // We add the listener and then read DONE; the teardown writes DONE and then looks for
      // listeners. So one side sees the other. Test: LifeCycleRaces.AwaitAgainstLastClose.
      return hasOutcome() || latch.await(NANOSECONDS.convert(timeout), NANOSECONDS);
    } finally {
      listeners.remove(entry);
    }
  }

  private boolean hasOutcome() {
    return hasAny(unowned, DONE) || isRefused;
  }

  /** Records that the deinit will never run. */
  void refuse(Throwable refusal) {
    failure = refusal;
    isRefused = true;
  }

  /** Returns what the deinit threw, once it is over. */
  public @Nullable Throwable failure() {
    return failure;
  }

  // One call site for each kind of update, as in ControlBlock.

  private boolean casStrong(long expected, long next) {
    return STRONG.compareAndSet(this, expected, next);
  }

  private boolean casUnowned(long expected, long next) {
    return UNOWNED.compareAndSet(this, expected, next);
  }

  private long addUnowned(long delta) {
    return (long) UNOWNED.getAndAdd(this, delta) + delta;
  }

  private static long count(long word) {
    return (word >>> FLAG_BITS) & MAX_COUNT;
  }

  private long plusOne(long word) {
    long next = word + ONE;
    if (next < 0) {
      throw new IllegalStateException(
          type.getTypeName()
              + " has too many open handles (limit="
              + MAX_COUNT
              + "). Close each handle when its owner is done.");
    }
    return next;
  }
}
