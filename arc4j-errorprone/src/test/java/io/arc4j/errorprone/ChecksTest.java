package io.arc4j.errorprone;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.arc4j.errorprone.Javac.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Compiles each flagged case, and its clean twin, as a class of its own. */
class ChecksTest {
  private static final Path RESOURCES = Path.of("src/test/resources");
  private static final Pattern CHOICE = Pattern.compile("\\[\\[(.*?) \\|\\| (.*?)]](?!])");

  @TempDir Path directory;

  private record Pair(String check, String name, String bad, String good, String message) {}

  private static List<Pair> pairsOf(String check) throws IOException {
    List<Pair> pairs = new ArrayList<>();
    for (String line : Files.readAllLines(RESOURCES.resolve(check + ".cases"))) {
      if (!line.isBlank() && !line.startsWith("#")) {
        String[] parts = (line + " ==> ").split(" ==> ", -1);
        Matcher choice = CHOICE.matcher(parts[0]);
        pairs.add(
            new Pair(check, line, choice.replaceAll("$1"), choice.replaceAll("$2"), parts[1]));
      }
    }
    return pairs;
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
    String fixture = Files.readString(RESOURCES.resolve("Fixture.java.txt"));
    Files.writeString(directory.resolve("Fixture.java"), fixture);
    String imports = fixture.substring(0, fixture.indexOf("/**"));
    return Files.writeString(
        directory.resolve(name + ".java"),
        imports + "class " + name + " extends Fixture {\n" + body + "\n}\n");
  }

  private Map<Path, List<Finding>> compile(String... options) throws IOException {
    List<Finding> findings = Javac.check(Javac.sourcesIn(directory), directory, options);
    assertThat(findings).filteredOn(finding -> finding.check().equals("javac")).isEmpty();
    return findings.stream().collect(groupingBy(Finding::file));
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

  /** Whatever fix is offered for any leaking case must compile, and leave nothing to flag. */
  @Test
  void everySuggestedFixCompilesAndIsClean() throws IOException {
    Map<Path, String> before = new HashMap<>();
    for (Pair pair : pairsOf("HandleLeak")) {
      Path file = write("Bad" + before.size(), pair.bad());
      before.put(file, Files.readString(file));
    }

    compile("-XepPatchChecks:HandleLeak", "-XepPatchLocation:IN_PLACE");

    Map<Path, List<Finding>> after = compile();
    List<String> fixed = new ArrayList<>();
    for (var each : before.entrySet()) {
      String source = Files.readString(each.getKey());
      if (!source.equals(each.getValue())) {
        assertThat(after.get(each.getKey())).as(source).isNull();
        fixed.add(source.replaceAll("\\s+", " "));
      }
    }
    assertThat(fixed)
        .hasSizeGreaterThan(30)
        .anyMatch(
            source -> source.contains("void m() { try (var h = open()) { h.get().read(); } }"))
        .anyMatch(
            source -> source.contains("void m(@Consumed Strong<R> h) { try (h) { look(h); } }"))
        .noneMatch(source -> source.contains("e.execute("));
  }

  @Test
  void aMethodWithTooManyPathsIsLeftAloneAndTheNextIsNot() throws IOException {
    String handles =
        IntStream.range(0, 40)
            .mapToObj(i -> "var h" + i + " = n == " + i + " ? open() : null;")
            .collect(joining());
    Path file = write("Many", "void tangled(int n) {" + handles + "}\nvoid plain() { open(); }");

    assertThat(compile().get(file))
        .singleElement()
        .extracting(Finding::message)
        .asString()
        .contains("dropped");
  }
}
