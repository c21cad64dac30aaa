package io.arc4j;

import static io.arc4j.CountWord.DONE;
import static io.arc4j.CountWord.HANDED_OFF;
import static io.arc4j.CountWord.IMMORTAL;
import static io.arc4j.CountWord.MAX_UNOWNED;
import static io.arc4j.CountWord.MOVED;
import static io.arc4j.CountWord.ONE_STRONG;
import static io.arc4j.CountWord.ONE_UNOWNED;
import static io.arc4j.CountWord.canAddStrong;
import static io.arc4j.CountWord.canSubtractStrong;
import static io.arc4j.CountWord.hasAny;
import static io.arc4j.CountWord.hasNoCounts;
import static io.arc4j.CountWord.isLastStrong;
import static io.arc4j.CountWord.isMoved;
import static io.arc4j.CountWord.strong;
import static io.arc4j.CountWord.unowned;
import static java.util.Objects.requireNonNull;

import io.arc4j.RefCounts.State;
import io.arc4j.internal.Counted;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** The control block that an object's strong and unowned handles share: its value and counts. */
sealed class HeapObject<T> implements Counted {
  /*
   * Every update loads the word and compare-and-sets it, so nothing is ever added and then taken
   * back: a count that has reached zero is never seen above it again. An update that finds MOVED
   * goes to the side table instead.
   *
   * The strong count's last decrement elects the thread that runs the deinit. Free needs both DONE
   * and an unowned count of zero. Those share a word, so exactly one update completes the pair, and
   * its thread runs free. Successive updates of a word form a chain of volatile reads and writes,
   * and promotion continues the chain in the side table. That is why each close happens-before the
   * deinit, and the deinit and each unowned close happen-before free.
   *
   * A word whose two counts are zero never changes again. docs/internals.md has the whole protocol.
   */

  // What decrement returns. Not an enum: the JIT folds a caller's tests of an int into the branches
  // that produce it, but compares references again.

  /** The count was given up, and the object lives on. */
  static final int SHARED = 0;

  /** The last count was given up. The caller must tear the object down. */
  static final int LAST = 1;

  /** Nothing changed, because the word had a flag that the caller asked to stop at. */
  static final int REFUSED = 2;

  private static final VarHandle WORD = Fields.find(MethodHandles.lookup(), "word", long.class);
  private static final VarHandle SIDE =
      Fields.find(MethodHandles.lookup(), "side", SideTable.class);
  private static final VarHandle CLEAN_UP =
      Fields.find(MethodHandles.lookup(), "cleanUpOrType", Object.class);

  // | unowned (31) | DONE | MOVED | IMMORTAL | strong (29) | HANDED_OFF |
  private volatile long word;

  // Set once, before MOVED. It may be set while the counts are still inline: only MOVED tells.
  private volatile @Nullable SideTable<T> side;

  // Set before the first strong handle exists, and cleared at FREED so that stale handles keep
  // nothing reachable. Whoever holds a count sees it set; anyone else may see null.
  @Nullable T value;

  // The clean-up, until it has been taken: null, a Deinit, a ScopeStack, or a Watch around any of
  // those. Then the value's Class, for error messages, which outlive the value. A field for each
  // would take the object from 32 bytes to 40.
  private @Nullable Object cleanUpOrType;

  private HeapObject(@Nullable T value, @Nullable Object cleanUp, long word) {
    this.value = value;
    this.cleanUpOrType = cleanUp;
    // Plain, which spares creation a fence. Another thread gets here only through a handle's final
    // field, whose freeze follows this store. Partner: that field's read. Test: PublicationRaces.
    WORD.set(this, word);
  }

  /** Returns an object with one strong count, which is the caller's. */
  static <T> HeapObject<T> of(T value, @Nullable Deinit<? super T> deinit) {
    return new HeapObject<>(value, deinit, ONE_STRONG);
  }

  /** The same, for a value whose deinit is the teardown of a scope. */
  static <T> HeapObject<T> built(T value, ScopeStack parts) {
    return new HeapObject<>(value, parts, ONE_STRONG);
  }

  static <T> HeapObject<T> immortal(T value) {
    return new HeapObject<>(value, /* cleanUp= */ null, ONE_STRONG | IMMORTAL);
  }

  /** Returns an object that has a side table but, until {@link #bear}, no value and no owner. */
  static <T> HeapObject<T> unborn() {
    var object = new HeapObject<T>(/* value= */ null, /* cleanUp= */ null, MOVED);
    object.side = SideTable.unborn(object);
    return object;
  }

  /** Gives an unborn object its value and one strong count, which is the caller's. */
  void bear(T value, Deinit<? super T> deinit) {
    this.value = value;
    this.cleanUpOrType = deinit;
    table().bear(value.getClass());
  }

  /** Ends the life of an unborn object that will get no value. */
  void abandon() {
    table().abandon();
  }

  @Override
  public @Nullable Object peekValue() {
    return value;
  }

  @Override
  public @Nullable Object peekCleanUp() {
    Object cleanUp = cleanUpOrType;
    while (cleanUp instanceof Unwinding.Watch watch) {
      cleanUp = watch.cleanUp();
    }
    return cleanUp;
  }

  @Override
  public Class<?> type() {
    T current = value;
    if (current != null) {
      return current.getClass();
    }
    VarHandle.acquireFence(); // Partner: the fence in clearValue.
    return cleanUpOrType instanceof Class<?> type ? type : Object.class;
  }

  /**
   * Has the teardown tell a watcher. The caller holds a strong count, so its decrement will publish
   * this to takeCleanUp.
   */
  void watch(Unwinding.Watcher watcher) {
    Object cleanUp;
    do {
      cleanUp = CLEAN_UP.getVolatile(this);
    } while (!CLEAN_UP.compareAndSet(this, cleanUp, new Unwinding.Watch(watcher, cleanUp)));
  }

  /** Hands the clean-up to the thread that gave up the last strong count. */
  @Nullable Object takeCleanUp() {
    Object cleanUp = cleanUpOrType;
    cleanUpOrType = ownedValue().getClass();
    return cleanUp;
  }

  void clearValue() {
    VarHandle.releaseFence(); // Whoever finds no value finds its type.
    value = null;
  }

  /** Returns the value to a caller that holds a strong count. */
  T ownedValue() {
    return requireNonNull(value);
  }

  boolean isImmortal() {
    return hasAny(word, IMMORTAL);
  }

  boolean hasOwner() {
    long current = word;
    return isMoved(current) ? table(current).hasOwner() : strong(current) > 0;
  }

  RefCounts counts() {
    long current = word;
    if (isMoved(current)) {
      return table(current).counts();
    }
    long strong = hasAny(current, IMMORTAL) ? Long.MAX_VALUE : strong(current);
    long unowned = unowned(current);
    boolean done = hasAny(current, DONE) || (hasNoCounts(current) && value == null);
    var state = State.of(strong > 0, done, unowned, /* weak= */ 0);
    return new RefCounts(state, strong, unowned, /* weak= */ 0, /* hasSideTable= */ false);
  }

  // The strong count

  // Each operation on it makes one attempt at the usual case, in a method small enough to inline.

  /** Adds a strong count, unless there is none left. */
  boolean tryIncrement() {
    long current = word;
    boolean added =
        canAddStrong(current)
            ? WORD.compareAndSet(this, current, current + ONE_STRONG)
            : isMoved(current) && requireNonNull(side).incrementOnce();
    return added || tryIncrementSlowly();
  }

  private boolean tryIncrementSlowly() {
    for (int attempt = 1; ; attempt++) {
      long current = word;
      if (isMoved(current)) {
        return table(current).tryIncrement();
      } else if (hasAny(current, IMMORTAL)) {
        return true;
      } else if (strong(current) == 0) {
        return false;
      } else if (!canAddStrong(current)) {
        promote();
      } else if (WORD.compareAndSet(this, current, current + ONE_STRONG)) {
        return true;
      } else {
        Backoff.before(attempt);
      }
    }
  }

  /** Gives up the caller's strong count and, if it was the last, tears the object down. */
  void decrementAndMaybeDeinit() {
    decrementAndMaybeDeinit(/* stopAt= */ 0);
  }

  /** The same, unless the word has a flag of {@code stopAt}. Returns whether it went ahead. */
  boolean decrementAndMaybeDeinit(int stopAt) {
    int outcome = decrement(stopAt);
    if (outcome == LAST) {
      Teardown.lastOwnerLeft(this);
    }
    return outcome != REFUSED;
  }

  /** Gives up the caller's strong count on the way out of a failure, which stays the first. */
  void decrementAfter(Throwable failure) {
    Failures.cleanUpAfter(failure, this::decrementAndMaybeDeinit);
  }

  /** Applies {@code body} under the caller's strong count, and gives that up if it throws. */
  <R extends @Nullable Object, X extends Throwable> R applyOrDecrement(
      Use<? super T, ? extends R, X> body) throws X {
    try {
      return body.apply(ownedValue());
    } catch (Throwable failure) {
      decrementAfter(failure);
      throw failure;
    }
  }

  /** Gives up the caller's strong count, and leaves any teardown to the caller. */
  int decrement(int stopAt) {
    long current = word;
    if (canSubtractStrong(current, stopAt)) {
      if (WORD.compareAndSet(this, current, current - ONE_STRONG)) {
        return isLastStrong(current) ? LAST : SHARED;
      }
    } else if (isMoved(current)) {
      if (requireNonNull(side).decrementOnce(stopAt)) {
        return SHARED;
      }
    } else if (hasAny(current, stopAt)) {
      return REFUSED;
    }
    return decrementSlowly(stopAt);
  }

  private int decrementSlowly(int stopAt) {
    for (int attempt = 1; ; attempt++) {
      long current = word;
      if (isMoved(current)) {
        return table(current).decrement(stopAt);
      } else if (hasAny(current, stopAt)) {
        return REFUSED;
      } else if (hasAny(current, IMMORTAL)) {
        return SHARED;
      } else if (WORD.compareAndSet(this, current, current - ONE_STRONG)) {
        return isLastStrong(current) ? LAST : SHARED;
      }
      Backoff.before(attempt);
    }
  }

  /** Sets HANDED_OFF, unless there is no strong count left. */
  boolean tryHandOff() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isMoved(current)) {
        return table(current).tryHandOff();
      } else if (strong(current) == 0) {
        return false;
      } else if (hasAny(current, HANDED_OFF)
          || WORD.compareAndSet(this, current, current | HANDED_OFF)) {
        return true;
      }
    }
  }

  // The unowned count

  /** Adds an unowned count, unless it is too late for one. */
  boolean tryIncrementUnowned() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isMoved(current)) {
        return table(current).tryIncrementUnowned();
      } else if (hasNoCounts(current)) {
        return false;
      } else if (unowned(current) == MAX_UNOWNED) {
        promote();
      } else if (WORD.compareAndSet(this, current, current + ONE_UNOWNED)) {
        return true;
      }
    }
  }

  /** Gives up the caller's unowned count. Returns whether the caller must run free. */
  boolean decrementUnowned() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isMoved(current)) {
        return table(current).decrementUnowned();
      } else if (WORD.compareAndSet(this, current, current - ONE_UNOWNED)) {
        return hasAny(current, DONE) && unowned(current) == 1;
      }
    }
  }

  /**
   * Records the end of the deinit. Returns whether the caller must run free. A word with no counts
   * needs no DONE, as nobody else can come to free the object; counts() goes by the cleared value.
   */
  boolean finishDeinit(@Nullable Throwable failure) {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isMoved(current)) {
        return table(current).finishDeinit(failure);
      } else if (hasNoCounts(current)) {
        return true;
      } else if (WORD.compareAndSet(this, current, current | DONE)) {
        return false;
      }
    }
  }

  // Promotion

  /**
   * Moves the counts to the side table, if they are not there yet, and returns it. Returns null if
   * both inline counts reached zero first.
   */
  @Nullable SideTable<T> promote() {
    if (side == null) {
      SIDE.compareAndSet(this, null, new SideTable<>(this));
    }
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isMoved(current)) {
        return table(current);
      } else if (hasNoCounts(current)) {
        return null;
      } else if (WORD.compareAndSet(this, current, current | MOVED)) {
        return table(current);
      }
    }
  }

  /** Returns the side table, filled. The thread that set MOVED may have stalled before that. */
  private SideTable<T> table(long frozenWord) {
    SideTable<T> table = requireNonNull(side);
    table.fillFrom(frozenWord);
    return table;
  }

  /** Returns the side table of an object that is known to have one. */
  SideTable<T> table() {
    return table(word);
  }

  /**
   * For tests, which cannot afford a billion handles: adds or removes counts that no handle holds.
   * No other thread may be at work, and the counts must stay within their limits.
   */
  void addPhantomCounts(long strong, long unowned) {
    if (isMoved(word)) {
      table().addPhantomCounts(strong, unowned);
    } else {
      WORD.getAndAdd(this, strong * ONE_STRONG + unowned * ONE_UNOWNED);
    }
  }

  /** An object with more to do after its deinit. Most have not, and are the smaller for it. */
  static final class Linked<T> extends HeapObject<T> {
    // Teardown clears each as it takes it.
    @Nullable Deinit<? super T> free;
    @Nullable HeapObject<?> parent;

    /** Makes an object with one strong count. It takes over the caller's count of its parent. */
    Linked(
        T value,
        @Nullable Deinit<? super T> deinit,
        @Nullable Deinit<? super T> free,
        @Nullable HeapObject<?> parent) {
      super(value, deinit, ONE_STRONG);
      this.free = free;
      this.parent = parent;
    }

    @Override
    public @Nullable Counted peekParent() {
      return parent;
    }
  }
}
