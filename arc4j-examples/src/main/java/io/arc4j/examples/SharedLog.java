package io.arc4j.examples;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;

/** The README's example: tasks share a file, and whichever owner ends last closes it. */
final class SharedLog {
  private SharedLog() {}

  static List<Future<Integer>> append(Path path, List<String> lines, Executor pool)
      throws IOException {
    List<Future<Integer>> writes = new ArrayList<>();
    try (Strong<Writer> log = Strong.of(Files.newBufferedWriter(path, CREATE, APPEND))) {
      for (String line : lines) {
        // Each task is an owner until it ends, is rejected or is cancelled.
        writes.add(Handoff.submit(pool, log.retain(), out -> write(out, line)));
      }
    } // This does not wait for the tasks. The last owner flushes and closes the file.
    return writes;
  }

  private static int write(Writer out, String line) throws IOException {
    out.write(line);
    return line.length();
  }
}
