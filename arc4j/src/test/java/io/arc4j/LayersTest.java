package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** Holds the structure that docs/internals.md draws. A nested class counts as its outer one. */
@EnabledForJreRange(minVersion = 22, disabledReason = "An older jdeps cannot read every class.")
class LayersTest {
  private static final Pattern EDGE = Pattern.compile("^ +(\\S+) +-> +(\\S+)", Pattern.MULTILINE);

  /** From the bottom up. A package may use only those in earlier rows. */
  private static final List<Set<String>> LAYERS =
      List.of(
          Set.of("io.arc4j.internal"),
          Set.of("io.arc4j.internal.trace", "io.arc4j.offheap.pool"),
          Set.of("io.arc4j.internal.count"),
          Set.of("io.arc4j.internal.owner", "io.arc4j.leaks.record"),
          Set.of("io.arc4j.internal.scope", "io.arc4j.internal.task", "io.arc4j.internal.dropin"),
          Set.of("io.arc4j"),
          Set.of("io.arc4j.leaks"),
          Set.of("io.arc4j.offheap"));

  /** Public types that any layer may name. The last two are only passed on. */
  private static final Pattern VOCABULARY =
      Pattern.compile(
          "io\\.arc4j\\.(Owner|Use|Action|Deinit|DeinitException|Consumed|Borrowed|AbstractOwner|Strong)");

  private static final Map<String, Set<String>> USES = new TreeMap<>();
  private static List<Path> classFiles;

  @BeforeAll
  static void readClasses() throws Exception {
    Path classes =
        Path.of(Strong.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (Stream<Path> files = Files.walk(classes)) {
      classFiles = files.filter(file -> file.toString().endsWith(".class")).toList();
    }
    List<String> arguments = new ArrayList<>(List.of("-verbose:class", "-filter:none"));
    classFiles.stream()
        .map(Path::toString)
        .filter(file -> !file.endsWith("module-info.class"))
        .forEach(arguments::add);
    var output = new StringWriter();
    ToolProvider.findFirst("jdeps")
        .orElseThrow()
        .run(new PrintWriter(output), new PrintWriter(output), arguments.toArray(String[]::new));
    EDGE.matcher(output.toString())
        .results()
        .forEach(edge ->
            USES.computeIfAbsent(outer(edge.group(1)), name -> new TreeSet<>())
                .add(outer(edge.group(2))));
    assertThat(USES.get("io.arc4j.Strong")).contains("io.arc4j.internal.count.ControlBlock");
  }

  @Test
  void aPackageUsesOnlyThoseBelowIt() {
    USES.forEach((user, used) ->
        assertThat(used)
            .as("what %s uses", user)
            .filteredOn(name -> USES.containsKey(name) && !VOCABULARY.matcher(name).matches())
            .filteredOn(name -> !packageOf(name).equals(packageOf(user)))
            .allMatch(name -> layerOf(name) < layerOf(user)));
  }

  @Test
  void whatMayBeMissingAtRunTimeIsUsedByOnePackage() {
    assertThat(packagesThatUse("java.lang.foreign.")).allMatch(name -> name.contains(".offheap"));
    assertThat(packagesThatUse("jdk.jfr.")).containsExactly("io.arc4j.leaks.record");
    assertThat(packagesThatUse("java.sql.")).containsExactly("io.arc4j.internal.dropin");
    assertThat(packagesThatUse("org.junit.")).isEmpty();
  }

  @Test
  void onlyOffHeapNeedsMoreThanJava17() throws IOException {
    for (Path file : classFiles) {
      try (var in = new DataInputStream(Files.newInputStream(file))) {
        int java = (int) (in.readLong() & 0xffff) - 44;
        assertThat(java).as("%s", file).isEqualTo(file.toString().contains("offheap") ? 22 : 17);
      }
    }
  }

  private static List<String> packagesThatUse(String prefix) {
    return USES.keySet().stream()
        .filter(user -> USES.get(user).stream().anyMatch(name -> name.startsWith(prefix)))
        .map(LayersTest::packageOf)
        .distinct()
        .toList();
  }

  private static int layerOf(String name) {
    for (int layer = 0; layer < LAYERS.size(); layer++) {
      if (LAYERS.get(layer).contains(packageOf(name))) {
        return layer;
      }
    }
    throw new AssertionError(name + " is in no layer");
  }

  private static String packageOf(String name) {
    return name.substring(0, name.lastIndexOf('.'));
  }

  private static String outer(String name) {
    return name.replaceFirst("\\$.*", "");
  }
}
