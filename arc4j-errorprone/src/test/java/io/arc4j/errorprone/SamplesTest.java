package io.arc4j.errorprone;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.errorprone.RemovedCloses.Mutant;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The checks on two programs that a model wrote from the manual alone, with no regard to them. That
 * the programs are sound is model-labelled, and each confirms it by a run under a leak tracker.
 */
class SamplesTest {
  @TempDir Path classes;

  private static List<Path> sourcesOf(String sample) throws IOException {
    return Javac.sourcesIn(Path.of("src/test/resources/samples", sample));
  }

  @ParameterizedTest
  @ValueSource(strings = {"imaging", "animation"})
  void aSoundProgramRaisesNoAlarm(String sample) throws Exception {
    assertThat(Javac.check(sourcesOf(sample), classes)).isEmpty();

    try (var loader =
        new URLClassLoader(new URL[] {classes.toUri().toURL()}, getClass().getClassLoader())) {
      loader
          .loadClass(sample + ".Main")
          .getMethod("main", String[].class)
          .invoke(null, (Object) new String[0]);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"imaging", "animation"})
  void mostClosesThatAreRemovedAreFlagged(String sample, @TempDir Path copies) throws IOException {
    List<Path> sources = sourcesOf(sample);
    assertThat(Javac.check(sources, classes)).isEmpty();
    List<Mutant> closes = RemovedCloses.in(sources).stream().filter(it -> !it.isRetain()).toList();

    var detection = new Detection(closes, classes, copies);

    detection.writeReport(sample);
    assertThat(detection.total()).isGreaterThan(50);
    assertThat(detection.flagged()).isGreaterThan(detection.total() * 80 / 100);
  }
}
