package io.arc4j.examples.tour;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** How many mappings and descriptors of a directory's files the kernel lists for this process. */
public record OpenFiles(long mappings, long descriptors) {
  private static final Path SELF = Path.of("/proc/self");

  public static boolean canBeCounted() {
    return Files.isDirectory(SELF);
  }

  /** Counts under a real path, which is what the kernel shows. */
  public static OpenFiles under(Path directory) throws IOException {
    // The kernel prints a name's bytes as they are, but for a line feed. A URI has those bytes too.
    String prefix =
        URLDecoder.decode(directory.toUri().getRawPath().replace("+", "%2B"), ISO_8859_1)
            .replace("\n", "\\012");
    try (Stream<String> maps = Files.lines(SELF.resolve("maps"), ISO_8859_1);
        var descriptors = Files.newDirectoryStream(SELF.resolve("fd"))) {
      long open = 0;
      for (Path descriptor : descriptors) {
        open += pointsInto(descriptor, directory) ? 1 : 0;
      }
      return new OpenFiles(maps.filter(line -> line.contains(" " + prefix)).count(), open);
    }
  }

  OpenFiles minus(OpenFiles earlier) {
    return new OpenFiles(mappings - earlier.mappings, descriptors - earlier.descriptors);
  }

  private static boolean pointsInto(Path descriptor, Path directory) throws IOException {
    try {
      return Files.readSymbolicLink(descriptor).startsWith(directory);
    } catch (NoSuchFileException closedSinceListed) {
      return false;
    }
  }
}
