package io.arc4j;

/**
 * The bits of {@link HeapObject}'s inline word.
 *
 * <pre>
 * | 0 | strong (30) | unowned (29) | DONE | IMMORTAL | HANDED_OFF | MOVED |
 * </pre>
 *
 * <p>No flag is ever cleared, and a strong count of zero is final.
 */
final class CountWord {
  /** The counts live in the side table. This word is frozen, and holds their first values. */
  static final long MOVED = 1;

  /** A thread has closed or moved a strong handle that it did not make. See {@link Strong}. */
  static final long HANDED_OFF = 1 << 1;

  /** The strong count stays as it is, whoever retains or closes. */
  static final long IMMORTAL = 1 << 2;

  /** The deinit is over. */
  static final long DONE = 1 << 3;

  static final int FLAG_BITS = 4;
  private static final int UNOWNED_BITS = 29;
  private static final int STRONG_SHIFT = FLAG_BITS + UNOWNED_BITS;

  static final long ONE_UNOWNED = 1L << FLAG_BITS;
  static final long ONE_STRONG = 1L << STRONG_SHIFT;
  static final long MAX_UNOWNED = (1L << UNOWNED_BITS) - 1;
  static final long MAX_STRONG = Long.MAX_VALUE >>> STRONG_SHIFT;

  private CountWord() {}

  static long strong(long word) {
    return word >>> STRONG_SHIFT;
  }

  static long unowned(long word) {
    return (word >>> FLAG_BITS) & MAX_UNOWNED;
  }

  static boolean hasAny(long word, long flags) {
    return (word & flags) != 0;
  }

  /** Whether both counts are zero, after which only the thread in the deinit writes the word. */
  static boolean hasNoCounts(long word) {
    return word < ONE_UNOWNED;
  }

  /** Whether the strong count is neither zero nor full. A full count carries into the sign. */
  static boolean canAddStrong(long word) {
    return word + ONE_STRONG >= 2 * ONE_STRONG;
  }
}
