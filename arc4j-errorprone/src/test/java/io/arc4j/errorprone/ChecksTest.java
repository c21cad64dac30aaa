package io.arc4j.errorprone;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.errorprone.BugPattern;
import com.google.errorprone.bugpatterns.BugChecker;
import io.arc4j.errorprone.Javac.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiles each flagged case, and its clean twin, as a class of its own. */
class ChecksTest {
  @TempDir Path directory;

  private static List<Pair> pairsOf(String check) throws IOException {
    return Pair.linesOf(check).stream().map(line -> Pair.parse(check, line)).toList();
  }

  /** The manual's pairs: a block that opens with a check's name, and the block after it. */
  private static List<Pair> pairsInTheManual() throws IOException {
    List<String> blocks =
        Pattern.compile("```java\\R(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../docs/error-prone.md")))
            .results()
            .map(match -> match.group(1))
            .toList();
    assertThat(blocks).hasSize(2 * Javac.CHECKS.size());
    return IntStream.range(0, Javac.CHECKS.size())
        .mapToObj(i ->
            new Pair(
                Javac.CHECKS.get(i),
                "the manual's " + Javac.CHECKS.get(i),
                blocks.get(2 * i),
                blocks.get(2 * i + 1),
                ""))
        .toList();
  }

  private Path write(String name, String body) throws IOException {
    return Pair.write(directory, "Fixture", name, body);
  }

  private Map<Path, List<Finding>> compile(String... options) throws IOException {
    return compileAll(options).stream().collect(groupingBy(Finding::file));
  }

  private List<Finding> compileAll(String... options) throws IOException {
    List<Finding> findings = Javac.check(Javac.sourcesIn(directory), directory, options);
    assertThat(findings).filteredOn(finding -> finding.check().equals("javac")).isEmpty();
    return findings;
  }

  @TestFactory
  Stream<DynamicTest> theBadFormIsFlaggedAndItsTwinIsNot() throws IOException {
    List<Pair> pairs = new ArrayList<>(pairsInTheManual());
    for (String check : Javac.CHECKS) {
      pairs.addAll(pairsOf(check));
    }
    List<Path> bad = new ArrayList<>();
    List<Path> good = new ArrayList<>();
    for (Pair pair : pairs) {
      bad.add(write("Bad" + bad.size(), pair.bad()));
      good.add(write("Good" + good.size(), pair.good()));
    }
    Map<Path, List<Finding>> found = compile();
    return IntStream.range(0, pairs.size())
        .mapToObj(i -> {
          Pair pair = pairs.get(i);
          return dynamicTest(
              pair.name(),
              () -> {
                assertThat(found.get(good.get(i))).as(pair.good()).isNull();
                assertThat(found.get(bad.get(i)))
                    .as(pair.bad())
                    .isNotEmpty()
                    .allMatch(finding -> finding.check().equals(pair.check()))
                    .anyMatch(finding -> finding.message().contains(pair.message()));
              });
        });
  }

  /** Whatever fix is offered for any flagged case must compile, and leave nothing to flag. */
  @Test
  void everySuggestedFixCompilesAndIsClean() throws IOException {
    Map<Path, String> before = new HashMap<>();
    for (String check : Javac.CHECKS) {
      for (Pair pair : pairsOf(check)) {
        Path file = write("Bad" + before.size(), pair.bad());
        before.put(file, Files.readString(file));
      }
    }

    Javac.fix(Javac.sourcesIn(directory), directory);

    Map<Path, List<Finding>> after = compile();
    List<String> fixed = new ArrayList<>();
    var softly = new SoftAssertions();
    for (var each : before.entrySet()) {
      String source = Files.readString(each.getKey());
      if (!source.equals(each.getValue())) {
        softly.assertThat(after.get(each.getKey())).as(source).isNull();
        fixed.add(source.replaceAll("\\s+", " "));
      }
    }
    softly.assertAll();
    assertThat(fixed)
        .hasSizeGreaterThan(30)
        .anyMatch(
            source -> source.contains("void m() { try (var h = open()) { h.get().read(); } }"))
        .anyMatch(
            source -> source.contains("void m(@Consumed Strong<R> h) { try (h) { look(h); } }"))
        .noneMatch(source -> source.contains("e.execute("));
  }

  @Test
  void aMethodWithTooManyPathsIsStillCheckedToItsEnd() throws IOException {
    String handles =
        IntStream.range(0, 40)
            .mapToObj(i -> "var h" + i + " = n == " + i + " ? open() : null;")
            .collect(joining());
    String closes =
        IntStream.range(0, 40)
            .mapToObj("if (h%1$s != null) h%1$s.close();"::formatted)
            .collect(joining());
    write("Many", "void tangled(int n) {" + handles + closes + "shared.retain(); }");

    assertThat(compileAll())
        .singleElement()
        .extracting(Finding::message)
        .asString()
        .contains("`shared.retain()` is not closed before it is dropped");
  }

  @Test
  void theLastLineOfAVeryLongMethodIsChecked() throws IOException {
    String lines =
        IntStream.range(0, 1250)
            .mapToObj(
                """
                var h%1$s = open();
                if (n > 0) { take(h%1$s); }
                work();
                if (n <= 0) { take(h%1$s); }
                """
                    ::formatted)
            .collect(joining());
    write("Long", "void m(int n) {" + lines + "open(); }");

    assertThat(compileAll())
        .singleElement()
        .matches(finding -> finding.check().equals("HandleLeak") && finding.line() > 5000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "var h = open(); work(); h.close();    | HandleLeak | if `work()` throws RuntimeException",
        "Consumer<Object> c = null; c.accept(open()); | HandleLeak | does not say who closes it",
      })
  void strictModeReportsWhatIsNotProved(String body, String check, String message)
      throws IOException {
    write("Doubtful", "void m() {" + body + "}");
    write(
        "Guarded",
        "Strong<R> m() { try (var h = open()) { work(); sink.equals(h); return h.move(); } }");

    assertThat(compileAll()).isEmpty();
    assertThat(compileAll(Javac.STRICT))
        .singleElement()
        .matches(it -> it.check().equals(check) && it.message().contains(message));
  }

  @Test
  void thereAreSixChecksAndEachIsAnError() {
    assertThat(
            ServiceLoader.load(BugChecker.class).stream()
                .map(ServiceLoader.Provider::type)
                .filter(it -> it.getName().startsWith("io.arc4j.")))
        .allMatch(
            it -> it.getAnnotation(BugPattern.class).severity() == BugPattern.SeverityLevel.ERROR)
        .extracting(Class::getSimpleName)
        .containsExactlyInAnyOrderElementsOf(Javac.CHECKS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n"})
  void aFixIndentsWhatItWraps(String lineBreak) throws IOException {
    String before =
        """
          void m() {
            var h = open();
            if (maybe()) {

              look(h);
            }
          }
        """;
    String after =
        """
          void m() {
            try (var h = open()) {
              if (maybe()) {

                look(h);
              }
            }
          }
        """;
    Path file = write("Plain", before.replace("\n", lineBreak));

    Javac.fix(Javac.sourcesIn(directory), directory);

    assertThat(Files.readString(file)).contains(after.replace("\n", lineBreak));
  }
}
