package io.arc4j.errorprone;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.arc4j.errorprone.Javac.Finding;
import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Mistakes and their sound twins, each of which is also run to confirm what it is. */
class RunningCasesTest {
  private static final String FINE = "fine";

  @TempDir Path directory;

  private final List<Pair> pairs = new ArrayList<>();

  RunningCasesTest() throws IOException {
    for (String line : Pair.linesOf("Running")) {
      int colon = line.indexOf(": ");
      pairs.add(Pair.parse(line.substring(0, colon), line.substring(colon + 2)));
    }
  }

  private Path write(String name, String body) throws IOException {
    return Pair.write(directory, "Running", name, body);
  }

  private Map<Path, List<Finding>> compile(String... options) throws IOException {
    List<Finding> findings = Javac.check(Javac.sourcesIn(directory), directory, options);
    assertThat(findings).filteredOn(finding -> finding.check().equals("javac")).isEmpty();
    return findings.stream().collect(groupingBy(Finding::file));
  }

  /** Returns what went wrong: a failure, the report of a leak, or nothing. */
  private String run(Path source) throws Exception {
    String name = source.getFileName().toString().replace(".java", "");
    try (var loader =
            new URLClassLoader(new URL[] {directory.toUri().toURL()}, getClass().getClassLoader());
        LeakTracker tracker = LeakTracker.start()) {
      var constructor = loader.loadClass(name).getDeclaredConstructor();
      constructor.setAccessible(true);
      var instance = (Callable<?>) constructor.newInstance();
      try {
        instance.call();
      } catch (Exception failure) {
        return "threw " + failure;
      }
      return tracker.report().isEmpty() ? FINE : "leaked " + tracker.report();
    }
  }

  @TestFactory
  Stream<DynamicTest> aMistakeGoesWrongAndIsFlaggedAndItsTwinIsNeither() throws IOException {
    List<Path> bad = new ArrayList<>();
    List<Path> good = new ArrayList<>();
    for (Pair pair : pairs) {
      bad.add(write("Bad" + bad.size(), pair.bad()));
      good.add(write("Good" + good.size(), pair.good()));
    }
    Map<Path, List<Finding>> found = compile();
    return IntStream.range(0, pairs.size())
        .mapToObj(i ->
            dynamicTest(
                pairs.get(i).name(),
                () -> {
                  Pair pair = pairs.get(i);
                  assertThat(run(good.get(i))).as("the twin's run").isEqualTo(FINE);
                  assertThat(run(bad.get(i))).as("the mistake's run").isNotEqualTo(FINE);
                  assertThat(found.get(good.get(i))).as("the twin").isNull();
                  assertThat(found.get(bad.get(i)))
                      .as("the mistake")
                      .anyMatch(it ->
                          it.check().equals(pair.check()) && it.message().contains(pair.message()));
                }));
  }

  @Test
  void everySuggestedFixMakesItsCaseRunWell() throws Exception {
    Map<Path, String> before = new HashMap<>();
    for (Pair pair : pairs) {
      Path file = write("Bad" + before.size(), pair.bad());
      before.put(file, Files.readString(file));
    }

    // A close() is reported for one field at a time, so it may take two rounds.
    Javac.fix(Javac.sourcesIn(directory), directory);
    Javac.fix(Javac.sourcesIn(directory), directory);

    Map<Path, List<Finding>> after = compile();
    int fixed = 0;
    var softly = new SoftAssertions();
    for (var each : before.entrySet()) {
      String source = Files.readString(each.getKey());
      if (!source.equals(each.getValue())) {
        softly.assertThat(after.get(each.getKey())).as(source).isNull();
        softly.assertThat(run(each.getKey())).as(source).isEqualTo(FINE);
        fixed++;
      }
    }
    softly.assertAll();
    assertThat(fixed).isGreaterThan(8);
  }
}
