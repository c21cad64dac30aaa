package io.arc4j;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.openjdk.jcstress.Main;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;
import org.openjdk.jcstress.infra.runners.TestList;

/**
 * Runs jcstress and judges each race by its samples. The exit status would not do: it is zero when
 * a race is skipped for want of processors, and when none is selected.
 */
class JcstressTest {
  /** Races on broken code, each with the outcome that gives it away. */
  private static final Map<String, String> TWINS =
      Map.of(
          BrokenTwin.class.getName(),
          "lost a count",
          DropRaces.BrokenEnvelope.class.getCanonicalName(),
          "1, 1",
          AsyncRaces.BrokenUpdate.class.getCanonicalName(),
          "1, 0",
          CacheRaces.BrokenLoad.class.getCanonicalName(),
          "old, 0",
          PoolRaces.BrokenWait.class.getCanonicalName(),
          "false, 0",
          ReadRaces.BrokenRead.class.getCanonicalName(),
          "used after the deinit");

  @TestFactory
  Stream<DynamicTest> everyRaceRunsAndHasOnlyAcceptableOutcomes() throws Exception {
    var chosen = Pattern.compile(System.getProperty("stress.races")).asPredicate();
    List<String> races =
        TestList.tests().stream().filter(chosen).filter(race -> !TWINS.containsKey(race)).toList();
    assertThat(races).as("races selected").isNotEmpty();
    Run run = Run.of(races);
    return races.stream().sorted().map(race -> dynamicTest(race, () -> run.assertPassed(race)));
  }

  @Test
  void theBrokenTwinsAreCaught() throws Exception {
    Run run = Run.of(List.copyOf(TWINS.keySet()));

    TWINS.forEach((twin, outcome) -> {
      assertThat(run.samples(twin)).as(run.describe(twin)).containsKey(outcome);
      assertThat(run.results().get(twin)).anyMatch(result -> !result.grading().isPassed);
    });
  }

  /** What one run left: for each race, a result for each configuration of the JVM. */
  private record Run(Path directory, Map<String, List<TestResult>> results) {
    static Run of(List<String> races)
        throws IOException, InterruptedException, ClassNotFoundException {
      Path directory = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "jcstress");
      List<String> command = new ArrayList<>();
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(List.of("-cp", classPath(), Main.class.getName()));
      command.addAll(List.of(System.getProperty("stress.options").split(" +")));
      command.addAll(List.of("-t", "^(" + String.join("|", races) + ")$"));
      new ProcessBuilder(command)
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(directory.resolve("output.txt").toFile())
          .start()
          .waitFor();

      var collected = new InProcessCollector();
      try (var files = Files.newDirectoryStream(directory, "*.bin.gz")) {
        for (Path file : files) {
          var reader = new DiskReadCollector(file.toString(), collected);
          reader.dump();
          reader.close();
        }
      }
      return new Run(
          directory, collected.getTestResults().stream().collect(groupingBy(TestResult::getName)));
    }

    /** Leaves out this module's missing main classes, which jcstress would trip over. */
    private static String classPath() {
      return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
          .filter(entry -> Files.exists(Path.of(entry)))
          .collect(joining(File.pathSeparator));
    }

    void assertPassed(String race) {
      assertThat(samples(race)).as(describe(race)).isNotEmpty();
      for (TestResult result : results.get(race)) {
        String details = describe(race) + " " + result.getMessages();
        assertThat(result.status()).as(details).isEqualTo(Status.NORMAL);
        assertThat(result.grading().failureMessages).as(details).isEmpty();
      }
    }

    Map<String, Long> samples(String race) {
      Map<String, Long> samples = new TreeMap<>();
      for (TestResult result : results.getOrDefault(race, List.of())) {
        for (String outcome : result.getStateKeys()) {
          samples.merge(outcome, result.getCount(outcome), Long::sum);
        }
      }
      samples.values().removeIf(count -> count == 0);
      return samples;
    }

    String describe(String race) {
      return race + " gave " + samples(race) + " (it needs two processors; see " + directory + ")";
    }
  }
}
