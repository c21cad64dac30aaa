package io.arc4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import java.io.IOException;
import java.nio.channels.FileChannel;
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
    try (Strong<FileChannel> log = Strong.of(FileChannel.open(path, CREATE, APPEND))) {
      for (String line : lines) {
        // Each task is an owner until it ends, is rejected or is cancelled.
        writes.add(Handoff.submit(pool, log.retain(), file -> file.write(UTF_8.encode(line))));
      }
    } // This does not wait for the tasks. The file closes when its last handle does.
    return writes;
  }
}
