package io.arc4j.internal.count;

import static io.arc4j.internal.count.CountWord.DONE;
import static io.arc4j.internal.count.CountWord.HANDED_OFF;
import static io.arc4j.internal.count.CountWord.IMMORTAL;
import static io.arc4j.internal.count.CountWord.MAX_UNOWNED;
import static io.arc4j.internal.count.CountWord.ONE_STRONG;
import static io.arc4j.internal.count.CountWord.ONE_UNOWNED;
import static io.arc4j.internal.count.CountWord.PROMOTED;
import static io.arc4j.internal.count.CountWord.canAddStrong;
import static io.arc4j.internal.count.CountWord.canSubtractStrong;
import static io.arc4j.internal.count.CountWord.hasAny;
import static io.arc4j.internal.count.CountWord.hasNoCounts;
import static io.arc4j.internal.count.CountWord.isLastStrong;
import static io.arc4j.internal.count.CountWord.isPromoted;
import static io.arc4j.internal.count.CountWord.strong;
import static io.arc4j.internal.count.CountWord.unowned;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * An object's value and counts, which its strong and unowned handles share. A subclass adds the
 * value's clean-up. Once the strong count is zero, the block is a {@link Step} of a teardown.
 */
public abstract class ControlBlock<T> implements Counted, Step {
  /*
   * Every update loads the word and compare-and-sets it, so nothing is ever added and then taken
   * back: a count that has reached zero is never seen above it again. An update that finds PROMOTED
   * goes to the side table instead.
   *
   * The strong count's last decrement elects the thread that runs the deinit. Free needs both DONE
   * and an unowned count of zero. Those share a word, so exactly one update completes the pair, and
   * its thread runs free. Successive updates of a word form a chain of volatile reads and writes,
   * and promotion continues the chain in the side table. That is why each close happens-before the
   * deinit, and the deinit and each unowned close happen-before free.
   *
   * A word whose two counts are zero never changes again, though `side` may still be set. docs/internals.md has the whole protocol.
   */

  // What decrementUnlessHandedOff returns. Ints, because the JIT folds tests of those and not of
  // enums.

  /** The count was given up, and the object lives on. */
  public static final int SHARED = 0;

  /** The last count was given up. The caller must tear the object down. */
  public static final int LAST = 1;

  /** Nothing changed, because HANDED_OFF is set. */
  public static final int REFUSED = 2;

  private static final VarHandle WORD = Fields.find(MethodHandles.lookup(), "word", long.class);
  private static final VarHandle SIDE =
      Fields.find(MethodHandles.lookup(), "side", SideTable.class);

  // | unowned (31) | DONE | PROMOTED | IMMORTAL | strong (29) | HANDED_OFF |
  private volatile long word;

  // Set once, before PROMOTED. It may be set while the counts are still inline: only PROMOTED says
  // where they are.
  private volatile @Nullable SideTable<T> side;

  // Set before the first strong handle exists, and cleared at FREED so that stale handles keep
  // nothing reachable. Whoever holds a count sees it set; anyone else may see null.
  private @Nullable T value;

  /** Makes an object with one strong count, which is the caller's. */
  protected ControlBlock(T value) {
    this(value, /* immortal= */ false);
  }

  protected ControlBlock(T value, boolean immortal) {
    this.value = value;
    // Plain, which spares creation a fence. Another thread gets here only through a handle's final
    // field, whose freeze follows this store. Partner: that field's read. Test: PublicationRaces.
    WORD.set(this, (long) (immortal ? ONE_STRONG | IMMORTAL : ONE_STRONG));
  }

  /** Makes an object that has a side table but, until {@link #initialize}, no value or owner. */
  @SuppressWarnings("this-escape") // Only to its own side table.
  protected ControlBlock() {
    word = PROMOTED;
    side = SideTable.unborn(this);
  }

  /** Sets the value of an object that has none yet, and adds a strong count for the caller. */
  public final void initialize(T value) {
    this.value = value;
    table().initialize(value.getClass());
  }

  /** Ends the life of an object that will never get a value. */
  public final void abandon() {
    table().abandon();
    Plan plan = plan();
    if (plan != null) {
      plan.listeners().fire(Event.DEINITED, /* failure= */ null);
    }
  }

  // The clean-up. Each of deinit, free and releaseParents is called once, in that order, except
  // that an unowned handle can delay the free until after releaseParents.

  /** Runs the deinit, and returns what it threw. */
  protected @Nullable Throwable deinit(T value) {
    return null;
  }

  /** Gives back the value's storage, and returns what that threw. */
  protected @Nullable Throwable free(T value) {
    return null;
  }

  /** Tells whether the object has counts of others to give up. */
  protected boolean hasParents() {
    return false;
  }

  /**
   * Gives up the object's counts of its parents. Returns what must be torn down next, if anything.
   */
  protected @Nullable Step releaseParents() {
    return null;
  }

  /** Returns the class of a value that has been cleared. */
  protected abstract Class<?> formerType();

  // The value

  @Override
  public final @Nullable T peekValue() {
    return value;
  }

  /** Returns the value to a caller that holds a strong count. */
  public final T ownedValue() {
    return requireNonNull(value);
  }

  @Override
  public Type type() {
    T current = value;
    if (current != null) {
      return current.getClass();
    }
    VarHandle.acquireFence(); // Partner: the fence in clearValue.
    return formerType();
  }

  final void clearValue() {
    VarHandle.releaseFence(); // Whoever finds no value finds its type.
    value = null;
  }

  public final boolean isImmortal() {
    return hasAny(word, IMMORTAL);
  }

  /** Tells whether the strong count is above zero. */
  public final boolean hasOwner() {
    long current = word;
    return isPromoted(current) ? table(current).hasOwner() : strong(current) > 0;
  }

  public final Counts counts() {
    long current = word;
    if (isPromoted(current)) {
      return table(current).counts();
    }
    long strong = hasAny(current, IMMORTAL) ? Long.MAX_VALUE : strong(current);
    // The usual close never sets DONE. A cleared value stands for it.
    boolean done = hasAny(current, DONE) || (hasNoCounts(current) && value == null);
    return new Counts(strong > 0, done, strong, unowned(current), 0, /* promoted= */ false);
  }

  // The strong count

  // Each operation on it makes one attempt at the usual case, and leaves the rest to a loop.

  /** Adds a strong count, unless there is none left. */
  public final boolean tryIncrement() {
    long current = word;
    boolean added =
        canAddStrong(current)
            ? casWord(current, current + ONE_STRONG)
            : isPromoted(current) && requireNonNull(side).incrementOnce();
    return added || tryIncrementSlowly(current);
  }

  private boolean tryIncrementSlowly(long seen) {
    boolean lostARace = canAddStrong(seen); // If so, back off before the first attempt.
    for (int attempt = lostARace ? 1 : 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current).tryIncrement();
      } else if (hasAny(current, IMMORTAL)) {
        return true;
      } else if (strong(current) == 0) {
        return false;
      } else if (!canAddStrong(current)) {
        promote();
      } else if (casWord(current, current + ONE_STRONG)) {
        return true;
      }
    }
  }

  /**
   * Gives up the caller's strong count. If it was the last, the caller must tear the object down.
   */
  public final boolean decrement() {
    return decrement(/* stopAt= */ 0) == LAST;
  }

  /** Gives up the caller's strong count, and returns SHARED or LAST; or returns REFUSED. */
  public final int decrementUnlessHandedOff() {
    return decrement(/* stopAt= */ HANDED_OFF);
  }

  /** Returns REFUSED if the word has a flag of {@code stopAt}. */
  private int decrement(int stopAt) {
    long current = word;
    if (canSubtractStrong(current, stopAt)) {
      // With a side table, the last decrement goes the slow way, which checks the stack.
      boolean isLast = isLastStrong(current);
      if ((!isLast || side == null) && casWord(current, current - ONE_STRONG)) {
        return isLast ? LAST : SHARED;
      }
    } else if (isPromoted(current)) {
      if (requireNonNull(side).decrementOnce(stopAt)) {
        return SHARED;
      }
    } else if (hasAny(current, stopAt)) {
      return REFUSED;
    }
    return decrementSlowly(current, stopAt);
  }

  private int decrementSlowly(long seen, int stopAt) {
    boolean lostARace = canSubtractStrong(seen, stopAt) && !isLastStrong(seen);
    for (int attempt = lostARace ? 1 : 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current).decrement(stopAt);
      } else if (hasAny(current, stopAt)) {
        return REFUSED;
      } else if (hasAny(current, IMMORTAL)) {
        return SHARED;
      }
      int outcome = isLastStrong(current) ? LAST : SHARED;
      SideTable<T> table = side;
      if (outcome == LAST && table != null) {
        table.beforeLastDecrement();
      }
      if (casWord(current, current - ONE_STRONG)) {
        return outcome;
      }
    }
  }

  /**
   * Takes the strong count to zero, if it is one and nothing else holds or has watched the object.
   * The caller must then tear it down.
   */
  protected final boolean tryRetire() {
    long current = word;
    if ((current & ~HANDED_OFF) != ONE_STRONG || side != null) {
      return false;
    }
    return casWord(current, current - ONE_STRONG);
  }

  /** Sets HANDED_OFF, unless there is no strong count left. */
  public final boolean tryHandOff() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current).tryHandOff();
      } else if (strong(current) == 0) {
        return false;
      } else if (hasAny(current, HANDED_OFF) || casWord(current, current | HANDED_OFF)) {
        return true;
      }
    }
  }

  // The unowned count

  /** Adds an unowned count, unless it is too late for one. */
  public final boolean tryIncrementUnowned() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current).tryIncrementUnowned();
      } else if (hasNoCounts(current)) {
        return false;
      } else if (unowned(current) == MAX_UNOWNED) {
        promote();
      } else if (casWord(current, current + ONE_UNOWNED)) {
        return true;
      }
    }
  }

  /** Gives up the caller's unowned count. Returns whether the caller must run free. */
  public final boolean decrementUnowned() {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current).decrementUnowned();
      }
      boolean isLast = hasAny(current, DONE) && unowned(current) == 1;
      if (casWord(current, current - ONE_UNOWNED)) {
        return isLast;
      }
    }
  }

  /**
   * Records the end of the deinit. Returns whether the caller must run free. A word with no counts
   * needs no DONE, as nobody else can come to free the object; counts() goes by the cleared value.
   */
  final boolean finishDeinit(@Nullable Throwable failure) {
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current).finishDeinit(failure);
      } else if (hasNoCounts(current)) {
        return true;
      } else if (casWord(current, current | DONE)) {
        return false;
      }
    }
  }

  // Promotion

  /**
   * Moves the counts to the side table, if they are not there yet, and returns it. Returns null if
   * both inline counts reached zero first.
   */
  public final @Nullable SideTable<T> promote() {
    attachTable();
    for (int attempt = 0; ; attempt++) {
      Backoff.before(attempt);
      long current = word;
      if (isPromoted(current)) {
        return table(current);
      } else if (hasNoCounts(current)) {
        return null;
      } else if (casWord(current, current | PROMOTED)) {
        return table(current);
      }
    }
  }

  /** Returns the side table, which it makes if there is none. It moves no count there. */
  final SideTable<T> attachTable() {
    if (side == null) {
      SIDE.compareAndSet(this, null, new SideTable<>(this));
    }
    return requireNonNull(side);
  }

  /**
   * Tells, of an object whose last owner has left, that it has no parent, no unowned handle and no
   * side table. Its counts can then never change again, and nobody can be waiting for it.
   */
  final boolean isAlone() {
    return hasNoCounts(word) && side == null && !hasParents();
  }

  /** Returns the plan of this object's teardown, if that is not the plain one. */
  final @Nullable Plan plan() {
    SideTable<T> table = side;
    return table == null ? null : table.plan();
  }

  /** Returns the side table, filled. The thread that set PROMOTED may have stalled before that. */
  private SideTable<T> table(long frozenWord) {
    SideTable<T> table = requireNonNull(side);
    table.fillFrom(frozenWord);
    return table;
  }

  /** Returns the side table of an object that is known to be promoted. */
  public final SideTable<T> table() {
    return table(word);
  }

  /** The only call site, so that the first update links it for all, and no close allocates. */
  private boolean casWord(long expected, long next) {
    return WORD.compareAndSet(this, expected, next);
  }
}
