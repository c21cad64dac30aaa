package io.arc4j.faults;

import java.util.ArrayList;
import java.util.List;

/** Runs each operation for the first time in its JVM, with the real heap full to the last byte. */
final class FullHeap {
  private static Object[] ballast;

  private FullHeap() {}

  public static void main(String[] args) throws Exception {
    List<Operation> operations = Operation.all();
    List<Trial> prepared = new ArrayList<>();
    for (Operation operation : operations) {
      prepared.add(operation.newTrial());
    }
    Trial[] trials = prepared.toArray(Trial[]::new);
    for (Trial trial : trials) {
      fill(); // Again, since the last attempt may have made garbage.
      trial.run();
    }
    ballast = null;
    for (int i = 0; i < trials.length; i++) {
      String name = operations.get(i).name();
      boolean failed = trials[i].finishAndFindLoss();
      System.out.println(
          (failed ? "FAILED " : "") + name + ": " + (trials[i].thrown == null ? "ran" : "threw"));
    }
  }

  private static void fill() {
    for (int length = 1 << 16; length > 0; ) {
      try {
        Object[] more = new Object[length];
        more[0] = ballast;
        ballast = more;
      } catch (OutOfMemoryError e) {
        length /= 16;
      }
    }
  }
}
