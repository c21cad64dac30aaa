package io.arc4j.errorprone;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.errorprone.Javac.Finding;
import java.io.IOException;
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
  void mostClosesAndRetainsThatAreRemovedFromTheExamplesAreFlaggedAndRestored(@TempDir Path copies)
      throws IOException {
    List<Path> examples = Javac.sourcesIn(Path.of("../arc4j-examples/src/main/java"));
    assertThat(Javac.check(examples, classes, Javac.STRICT)).isEmpty();

    var detection = new Detection(RemovedCloses.in(examples), classes, copies, Javac.STRICT);

    detection.writeReport("examples");
    assertThat(detection.total()).isGreaterThan(60);
    assertThat(detection.flagged()).isGreaterThan(detection.total() * 80 / 100);
    assertThat(detection.restored.size()).isGreaterThan(detection.flagged() * 70 / 100);
  }
}
