package io.arc4j.examples.tour;

import java.io.IOException;
import java.io.PrintStream;

/** Runs the tour on the directory that its one argument names. */
public final class Tour {
  private Tour() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    if (!run(args.length == 0 ? "." : args[0], System.out)) {
      System.exit(2);
    }
  }

  /** Returns false, having said why, if there is no such directory to read. */
  static boolean run(String directory, PrintStream out) throws IOException, InterruptedException {
    out.println("1. Three workers share each mapped file, and the last to finish unmaps it");
    boolean found = new SharedFiles(out).checksum(directory);
    var lifetimes = new Lifetimes(out);
    out.println("\n2. A deinit runs at the close, and only at the close");
    lifetimes.scope();
    out.println("\n3. It runs on the closing thread, inside the decrement");
    lifetimes.stack();
    out.println("\n4. A weak handle does not keep its value alive");
    lifetimes.weak();
    out.println("\n5. Owners of each other never deinit, unless one link is weak");
    lifetimes.cycles();
    out.println("\n6. Peak resident memory above an idle JVM, after using 512 blocks of 256 KiB");
    MissingRelease.chart(out);
    return found;
  }
}
