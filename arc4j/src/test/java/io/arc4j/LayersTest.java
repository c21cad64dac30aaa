package io.arc4j;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
          Set.of("io.arc4j"),
          Set.of("io.arc4j.leaks.record"),
          Set.of("io.arc4j.leaks"),
          Set.of("io.arc4j.junit", "io.arc4j.offheap"));

  private static final Set<Set<String>> NATURAL_CYCLES =
      Set.of(
          // An object and its side table point at each other.
          Set.of("ControlBlock", "SideTable"),
          // The handles and Scope name each other in their signatures. Each can be given another of
          // them, or a variable, to own, and Consuming is the one place that tells them apart. Each
          // factory calls Startup, which rehearses them all.
          Set.of(
              "Strong",
              "Weak",
              "Unowned",
              "Confined",
              "Scope",
              "AtomicStrong",
              "AtomicWeak",
              "Consuming",
              "Startup"),
          // The same for off-heap memory: its factories call the class that rehearses them.
          Set.of("OffHeap", "NativeStack", "NativeStartup"));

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
            .filteredOn(name -> USES.containsKey(name))
            .filteredOn(name -> !packageOf(name).equals(packageOf(user)))
            .allMatch(name -> layerOf(name) < layerOf(user)));
  }

  @Test
  void whatMayBeMissingAtRunTimeIsUsedByOnePackage() {
    assertThat(packagesThatUse("java.lang.foreign.")).allMatch(name -> name.contains(".offheap"));
    assertThat(packagesThatUse("jdk.jfr.")).containsExactly("io.arc4j.leaks.record");
    assertThat(packagesThatUse("org.junit.")).containsExactly("io.arc4j.junit");
  }

  @Test
  void theOnlyCyclesAreTheNaturalOnes() {
    Set<Set<String>> cycles = new HashSet<>();
    for (String name : USES.keySet()) {
      Set<String> cycle =
          reachableFrom(name).stream()
              .filter(other -> reachableFrom(other).contains(name))
              .map(other -> other.substring(other.lastIndexOf('.') + 1))
              .collect(toCollection(TreeSet::new));
      if (cycle.size() > 1) {
        cycles.add(cycle);
      }
    }
    assertThat(cycles).containsExactlyInAnyOrderElementsOf(NATURAL_CYCLES);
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

  @Test
  void theTeardownLoopIsTooLongForTheJitToInline() {
    assertThat(bytecodeLength("Teardown", "loop")).isGreaterThan(325);
  }

  @ParameterizedTest
  @CsvSource({"SideTable,incrementOnce", "SideTable,decrementOnce", "ControlBlock,decrementOnce"})
  void isShortEnoughForTheJitToInlineAtARareCallSite(String type, String method) {
    assertThat(bytecodeLength(type, method)).isLessThanOrEqualTo(35);
  }

  /** For a method that ends in a return. */
  private static int bytecodeLength(String type, String method) {
    var output = new StringWriter();
    Path file =
        classFiles.stream().filter(it -> it.endsWith(type + ".class")).findAny().orElseThrow();
    ToolProvider.findFirst("javap")
        .orElseThrow()
        .run(new PrintWriter(output), new PrintWriter(output), "-c", "-p", file.toString());
    String code =
        Stream.of(output.toString().split("\\R\\R"))
            .filter(it -> it.contains(" " + method + "("))
            .findAny()
            .orElseThrow();
    return Integer.parseInt(code.replaceFirst("(?s).* (\\d+): i?return.*", "$1")) + 1;
  }

  private static Set<String> reachableFrom(String start) {
    Set<String> reached = new HashSet<>();
    Deque<String> pending = new ArrayDeque<>(List.of(start));
    while (!pending.isEmpty()) {
      USES.get(pending.pop()).stream()
          .filter(name -> USES.containsKey(name) && reached.add(name))
          .forEach(pending::push);
    }
    return reached;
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
