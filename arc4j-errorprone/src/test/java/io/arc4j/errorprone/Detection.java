package io.arc4j.errorprone;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.errorprone.Javac.Finding;
import io.arc4j.errorprone.RemovedCloses.Mutant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the checks and their fixes make of a sound program, with each close or retain removed in
 * turn.
 */
final class Detection {
  final List<Mutant> missed = new ArrayList<>();
  final List<Mutant> onlyFlagged = new ArrayList<>();

  /** Those that were flagged, and in which the fixes left nothing to flag. */
  final List<Mutant> restored = new ArrayList<>();

  /** Tries each mutant against the program's classes, which must already be compiled. */
  Detection(List<Mutant> mutants, Path classes, Path copies, String... options) throws IOException {
    // Each file is checked alone, so one run of javac can take a mutant of every file.
    List<Mutant> waiting = new ArrayList<>(mutants);
    for (int round = 0; !waiting.isEmpty(); round++) {
      Path directory = Files.createDirectory(copies.resolve("round" + round));
      Map<Path, Mutant> batch = new LinkedHashMap<>();
      for (Mutant mutant : List.copyOf(waiting)) {
        Path copy = directory.resolve(mutant.file().getFileName());
        if (batch.putIfAbsent(copy, mutant) == null) {
          Files.writeString(copy, mutant.source());
          waiting.remove(mutant);
        }
      }
      List<Path> sources = List.copyOf(batch.keySet());
      Set<Path> before = flagged(Javac.check(sources, classes, options));
      Javac.fix(sources, classes, options);
      Set<Path> after = flagged(Javac.check(sources, classes, options));
      batch.forEach((copy, mutant) ->
          (!before.contains(copy) ? missed : after.contains(copy) ? onlyFlagged : restored)
              .add(mutant));
    }
  }

  int total() {
    return missed.size() + flagged();
  }

  int flagged() {
    return onlyFlagged.size() + restored.size();
  }

  /** Writes the figures, and what was missed, to a file in the build's directory. */
  void writeReport(String name) throws IOException {
    List<String> lines = new ArrayList<>();
    lines.add("Flagged %d of %d, and restored %d.".formatted(flagged(), total(), restored.size()));
    missed.forEach(it -> lines.add("Missed: " + it));
    onlyFlagged.forEach(it -> lines.add("Not restored: " + it));
    Files.write(Path.of("target", "removed-from-" + name + ".txt"), lines);
  }

  private static Set<Path> flagged(List<Finding> findings) {
    assertThat(findings).filteredOn(it -> it.check().equals("javac")).isEmpty();
    return findings.stream().map(Finding::file).collect(toSet());
  }
}
