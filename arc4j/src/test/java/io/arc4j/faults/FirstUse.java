package io.arc4j.faults;

import io.arc4j.AtomicStrong;
import io.arc4j.Confined;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.faults.Trial.Thing;
import io.arc4j.internal.Log;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.OffHeap;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

/** Makes one handle, and then a first use of another feature with no stack, and more and more. */
final class FirstUse {
  private static final ByteArrayOutputStream LOGGED = new ByteArrayOutputStream();

  private static String entry;
  private static boolean hasWorked;
  private static int overflows;
  private static Object last;

  private FirstUse() {}

  public static void main(String[] args) {
    entry = args[0];

    System.setErr(new PrintStream(LOGGED));
    Strong.of(new Thing()).close();
    if (entry.endsWith(", later")) {
      OffHeap.unlimited().allocate(8).close();
    }
    Threads.run(Threads.withStack(512 * 1024), FirstUse::descend);
    System.out.println(hasWorked && overflows > 0 ? "works" : "FAILED: " + last);
  }

  @SuppressWarnings("InfiniteRecursion")
  private static void descend() {
    try {
      descend();
    } catch (StackOverflowError bottom) {
      // The attempts start here.
    }
    try {
      if (!hasWorked) {
        enter();
        hasWorked = true;
      }
    } catch (Throwable e) {
      overflows++;
      last = e;
    }
  }

  private static void enter() {
    switch (entry) {
      case "Strong" -> Strong.of(new Thing()).close();
      case "Confined" -> Confined.of(new Thing()).close();
      case "Scope" -> Scope.open().close();
      case "AtomicStrong" -> new AtomicStrong<>().close();
      case "LeakTracker" -> LeakTracker.startHere().close();
      case "OffHeap" -> OffHeap.unlimited().allocate(8).close();
      case "pooled", "pooled, later" -> OffHeap.pooled(1 << 20).allocate(8).close();
      case "log" -> log();
      case "NativeStack" -> NativeStack.open().close();
      case "NativeRef" -> NativeRef.releaseFunction();
      default -> throw new AssertionError(entry);
    }
  }

  private static void log() {
    Log.write(System.Logger.Level.WARNING, "The first message", /* failure= */ null);
    if (LOGGED.size() == 0) {
      throw new IllegalStateException("Nothing was logged.");
    }
  }
}
