package io.arc4j.internal.count;

/**
 * The bits of {@link ControlBlock}'s inline word.
 *
 * <pre>
 * | unowned (31) | DONE | PROMOTED | IMMORTAL | strong (29) | HANDED_OFF |
 * </pre>
 *
 * <p>No flag is ever cleared, and a strong count of zero is final. All that retain and close look
 * at is in the low half, with PROMOTED and IMMORTAL above the count, so that each decides with one
 * comparison against a 32-bit constant.
 */
public final class CountWord {
  /** A thread has closed or moved a strong handle that it did not make. */
  static final int HANDED_OFF = 1;

  /** The strong count stays as it is, whoever retains or closes. */
  static final int IMMORTAL = 1 << 30;

  /** The counts live in the side table. This word is frozen, and holds their first values. */
  static final long PROMOTED = 1L << 31;

  /** The deinit is over. */
  static final long DONE = 1L << 32;

  static final int ONE_STRONG = 1 << 1;
  public static final int MAX_STRONG = (1 << 29) - 1;
  static final long ONE_UNOWNED = 1L << 33;
  public static final long MAX_UNOWNED = (1L << 31) - 1;

  private CountWord() {}

  static int strong(long word) {
    return ((int) word >>> 1) & MAX_STRONG;
  }

  static long unowned(long word) {
    return word >>> 33;
  }

  static boolean hasAny(long word, long flags) {
    return (word & flags) != 0;
  }

  /** Whether both counts are zero, after which the word never changes. */
  static boolean hasNoCounts(long word) {
    return (word & ~(DONE | HANDED_OFF)) == 0;
  }

  static boolean isPromoted(long word) {
    return (int) word < 0;
  }

  /** Whether the strong count is here, is counted, and is neither zero nor full. */
  static boolean canAddStrong(long word) {
    return Integer.compareUnsigned((int) word - ONE_STRONG, (MAX_STRONG - 1) * ONE_STRONG) < 0;
  }

  /** Whether the strong count is here and is counted, and no flag of {@code stopAt} is set. */
  static boolean canSubtractStrong(long word, int stopAt) {
    return ((int) word & ((int) PROMOTED | IMMORTAL | stopAt)) == 0;
  }

  /** Whether a word that {@link #canSubtractStrong} holds the last strong count. */
  static boolean isLastStrong(long word) {
    return (int) word < 2 * ONE_STRONG;
  }
}
