package io.arc4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.arc4j.Strong;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;

/** The README's example: tasks share a file, and whichever owner ends last closes it. */
final class SharedLog {
  private SharedLog() {}

  @SuppressWarnings("FutureReturnValueIgnored")
  static void append(Path path, List<String> lines, ExecutorService pool) throws IOException {
    try (Strong<FileChannel> log = Strong.of(FileChannel.open(path, CREATE, APPEND))) {
      for (String line : lines) {
        Strong<FileChannel> mine = log.retain(); // Each task is an owner.
        pool.submit(() -> {
          try (mine) {
            return mine.get().write(UTF_8.encode(line));
          }
        });
      }
    } // Nobody waits. Whichever owner lets go last closes the file, there and then.
  }
}
