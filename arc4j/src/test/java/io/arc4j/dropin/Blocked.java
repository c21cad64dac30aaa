package io.arc4j.dropin;

import java.util.Arrays;

/** Waits until a thread is blocked, in Java or in the system. */
final class Blocked {
  private Blocked() {}

  /**
   * A thread in a system call counts as runnable, so this goes by a stack that has stopped
   * changing.
   */
  static void await(Thread thread) {
    for (int same = 0; same < 50; ) {
      StackTraceElement[] before = thread.getStackTrace();
      Thread.onSpinWait();
      boolean isStill =
          before.length > 0
              && before[0].isNativeMethod()
              && Arrays.equals(before, thread.getStackTrace());
      same = isStill || !thread.isAlive() ? same + 1 : 0;
    }
  }
}
