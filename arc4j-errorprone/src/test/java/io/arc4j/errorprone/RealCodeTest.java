package io.arc4j.errorprone;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.errorprone.Javac.Finding;
import io.arc4j.errorprone.RemovedCloses.Mutant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks on this repository's own code. */
class RealCodeTest {
  @TempDir Path classes;

  /** The library works beneath its own rules, so findings are expected. A crash is not. */
  @ParameterizedTest
  @CsvSource({
    "../arc4j/src/main/java, ../arc4j/src/stubs",
    "../arc4j-examples/src/main, ../arc4j-examples/src/test"
  })
  void theChecksDoNotCrash(Path first, Path second) throws IOException {
    List<Path> sources = new ArrayList<>(Javac.sourcesIn(first));
    sources.addAll(Javac.sourcesIn(second));

    assertThat(Javac.check(sources, classes)).extracting(Finding::check).doesNotContain("javac");
  }

  @Test
  void mostClosesAndRetainsThatAreRemovedFromTheExamplesAreFlagged(@TempDir Path copies)
      throws IOException {
    List<Path> examples = Javac.sourcesIn(Path.of("../arc4j-examples/src/main/java"));
    assertThat(Javac.check(examples, classes, Javac.STRICT)).isEmpty();
    List<Mutant> mutants = RemovedCloses.in(examples);

    List<String> unnoticed = new ArrayList<>();
    for (Mutant mutant : mutants) {
      Path copy = Files.writeString(copies.resolve(mutant.file().getFileName()), mutant.source());
      List<Finding> findings = Javac.check(List.of(copy), classes, Javac.STRICT);
      assertThat(findings).extracting(Finding::check).as(mutant.source()).doesNotContain("javac");
      if (findings.isEmpty()) {
        unnoticed.add(mutant.file().getFileName() + ":" + mutant.line() + " " + mutant.removed());
      }
    }

    int caught = mutants.size() - unnoticed.size();
    unnoticed.addFirst(
        "Caught " + caught + " of " + mutants.size() + " removed closes and retains. Not caught:");
    Files.write(Path.of("target/removed-closes.txt"), unnoticed);
    assertThat(mutants).hasSizeGreaterThan(25);
    assertThat(caught).as(String.join("\n", unnoticed)).isGreaterThan(mutants.size() * 85 / 100);
  }
}
