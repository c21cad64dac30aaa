package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Keeps the manual honest: its Java is copied from what the build compiles, and its links lead on.
 */
class DocsTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern JAVA_BLOCK = Pattern.compile("```java\\R(.*?)```", Pattern.DOTALL);
  private static final Pattern KOTLIN_BLOCK =
      Pattern.compile("```kotlin\\R(.*?)```", Pattern.DOTALL);
  private static final Pattern XML_BLOCK = Pattern.compile("```xml\\R(.*?)```", Pattern.DOTALL);
  private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!http)([^)#]+)[^)]*\\)");

  static Stream<Path> pages() throws IOException {
    return Stream.concat(
        Stream.of(ROOT.resolve("README.md")), find(ROOT.resolve("docs"), "\\.md").stream());
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyJavaBlockIsInASourceFile(Path page) throws IOException {
    if (page.endsWith("error-prone.md")) {
      return; // The checks' own tests compile its blocks, half of which must be flagged.
    }
    assertCopied(
        matches(JAVA_BLOCK, page),
        "\\.java",
        "arc4j-examples/src",
        "arc4j/src/test",
        "arc4j-caffeine/src/test",
        "arc4j-junit/src/test",
        "arc4j-netty/src/test");
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyKotlinBlockIsInATestOrTheGradleProject(Path page) throws IOException {
    assertCopied(
        matches(KOTLIN_BLOCK, page), "\\.kts?", "arc4j-kotlin/src/test", "arc4j-it/src/gradle");
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyXmlBlockIsInTheIntegrationTestsProject(Path page) throws IOException {
    assertCopied(matches(XML_BLOCK, page), "pom.xml", "arc4j-it/src/it/user");
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsToAFile(Path page) throws IOException {
    assertThat(matches(LOCAL_LINK, page)).allMatch(link -> Files.exists(page.resolveSibling(link)));
  }

  private static void assertCopied(List<String> blocks, String suffix, String... trees)
      throws IOException {
    List<String> sources = new ArrayList<>();
    for (String tree : trees) {
      for (Path file : find(ROOT.resolve(tree), suffix)) {
        sources.add(withoutSpace(Files.readString(file)));
      }
    }
    assertThat(blocks)
        .allMatch(
            block -> sources.stream().anyMatch(source -> source.contains(withoutSpace(block))));
  }

  private static List<String> matches(Pattern pattern, Path page) throws IOException {
    return pattern.matcher(Files.readString(page)).results().map(match -> match.group(1)).toList();
  }

  private static List<Path> find(Path tree, String suffix) throws IOException {
    try (Stream<Path> files = Files.walk(tree)) {
      return files
          .filter(file -> file.toString().matches(".*" + suffix) && Files.isRegularFile(file))
          .sorted()
          .toList();
    }
  }

  private static String withoutSpace(String code) {
    return code.replaceAll("\\s", "");
  }
}
