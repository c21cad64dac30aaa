package io.arc4j.faults;

import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.leaks.LeakTracker;
import java.util.List;
import java.util.concurrent.FutureTask;

/**
 * Runs each operation at each depth of a stack, from where there is no room to where there is. A
 * call that overflows may leak, but nothing may be cleaned up twice or early, and the operation
 * must work afterwards.
 */
final class StackFaults {
  private static final int DEPTHS = 1200;

  private final Trial[] trials = new Trial[DEPTHS];
  private int next;

  /** The arguments are whether to track leaks, and then the names of the operations, or none. */
  public static void main(String[] args) {
    Strong.of(new Trial.Thing()).close(); // The promise starts with the first handle.
    boolean tracked = Boolean.parseBoolean(args[0]);
    List<String> names = List.of(args).subList(1, args.length);
    for (Operation operation : Operation.all()) {
      if (names.isEmpty() || names.contains(operation.name())) {
        try {
          System.out.println(sweepOnANewThread(operation, tracked));
        } catch (AssertionError e) {
          System.out.println("FAILED " + operation.name());
          e.printStackTrace(System.out);
        }
      }
    }
  }

  /** Returns a line that counts the overflows and the losses. */
  static String sweepOnANewThread(Operation operation, boolean tracked) {
    var sweep = new FutureTask<>(() -> new StackFaults().sweep(operation, tracked));
    Threads.named(Initialisers.THREAD, Threads.withStack(512 * 1024)).newThread(sweep).start();
    return Threads.join(sweep);
  }

  private String sweep(Operation operation, boolean tracked) throws Exception {
    int overflows = 0;
    int losses = 0;
    try (LeakTracker _ = tracked ? LeakTracker.start() : null) {
      for (int i = 0; i < DEPTHS; i++) {
        trials[i] = operation.newTrial();
      }
      System.out.println(Initialisers.SHORT_OF_STACK + operation.name());
      descend();
      System.out.println(Initialisers.ROOM_AGAIN);
      for (Trial trial : trials) {
        overflows += trial.thrown == null ? 0 : 1;
        losses += trial.finishAndFindLoss() ? 1 : 0;
      }
      if (overflows == 0) {
        throw new AssertionError("the stack never overflowed");
      }
    }
    Trial afterwards = operation.newTrial();
    afterwards.run();
    if (afterwards.thrown != null || afterwards.finishAndFindLoss()) {
      throw new AssertionError("it no longer works", afterwards.thrown);
    }
    return operation.name() + ": " + overflows + " overflows, " + losses + " losses";
  }

  @SuppressWarnings("InfiniteRecursion")
  private void descend() {
    try {
      descend();
    } catch (StackOverflowError bottom) {
      // The attempts start here.
    }
    if (next < DEPTHS) {
      Trial trial = trials[next++];
      try {
        trial.result = trial.attempt.run();
      } catch (Throwable e) {
        trial.thrown = e;
      }
    }
  }
}
