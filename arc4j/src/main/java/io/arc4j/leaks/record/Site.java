package io.arc4j.leaks.record;

import io.arc4j.internal.Platform;

/** Where something was done to a handle: the current thread and stack, when this was made. */
public final class Site {
  public final String thread = nameOf(Thread.currentThread());

  // A Throwable, which is cheap to take and large, until it is read. Then a Stack.
  private volatile Object stack = new Throwable();

  public Stack stack() {
    Object current = stack;
    if (current instanceof Stack read) {
      return read;
    }
    Stack read = Stack.of(((Throwable) current).getStackTrace());
    stack = read;
    return read;
  }

  private static String nameOf(Thread thread) {
    return thread.getName().isEmpty() ? "#" + Platform.idOf(thread) : thread.getName();
  }
}
