package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PackageDependencyTest {
  private static final Pattern EDGE = Pattern.compile("^ +(\\S+) +-> +(\\S+)", Pattern.MULTILINE);

  @Test
  void packagesDependOneWay() throws Exception {
    Path classes =
        Path.of(Strong.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<String> arguments = new ArrayList<>(List.of("-verbose:package"));
    try (Stream<Path> files = Files.walk(classes.resolve("io"))) {
      files.map(Path::toString).filter(file -> file.endsWith(".class")).forEach(arguments::add);
    }
    var output = new StringWriter();
    ToolProvider.findFirst("jdeps")
        .orElseThrow()
        .run(new PrintWriter(output), new PrintWriter(output), arguments.toArray(String[]::new));

    assertThat(
            EDGE.matcher(output.toString())
                .results()
                .filter(edge ->
                    !edge.group(2).startsWith("java.") || edge.group(2).equals("java.lang.foreign"))
                .filter(edge -> !edge.group(2).startsWith("org.jspecify"))
                .map(edge ->
                    edge.group(1) + " -> " + edge.group(2).replaceFirst("^org.junit.*", "JUnit"))
                .distinct())
        .containsExactlyInAnyOrder(
            "io.arc4j -> io.arc4j.internal",
            "io.arc4j.offheap -> io.arc4j",
            "io.arc4j.offheap -> java.lang.foreign",
            "io.arc4j.leaks -> io.arc4j.internal",
            "io.arc4j.leaks -> jdk.jfr",
            "io.arc4j.junit -> io.arc4j.leaks",
            "io.arc4j.junit -> JUnit");
  }
}
