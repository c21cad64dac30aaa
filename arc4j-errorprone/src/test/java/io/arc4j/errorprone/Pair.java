package io.arc4j.errorprone;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bodies of two classes: one that a check must flag with a message, and its clean twin. */
record Pair(String check, String name, String bad, String good, String message) {
  private static final Path RESOURCES = Path.of("src/test/resources");
  private static final Pattern CHOICE = Pattern.compile("\\[\\[(.*?) \\|\\| (.*?)]](?!])");

  static List<String> linesOf(String cases) throws IOException {
    return Files.readAllLines(RESOURCES.resolve(cases + ".cases")).stream()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .toList();
  }

  static Pair parse(String check, String line) {
    String[] parts = (line + " ==> ").split(" ==> ", -1);
    Matcher choice = CHOICE.matcher(parts[0]);
    return new Pair(check, line, choice.replaceAll("$1"), choice.replaceAll("$2"), parts[1]);
  }

  /** Writes a fixture, and a class that extends it. Returns the file of that class. */
  static Path write(Path directory, String fixture, String name, String body) throws IOException {
    String source = Files.readString(RESOURCES.resolve(fixture + ".java.txt"));
    Files.writeString(directory.resolve(fixture + ".java"), source);
    String imports = source.substring(0, source.indexOf("/**"));
    return Files.writeString(
        directory.resolve(name + ".java"),
        imports + "class " + name + " extends " + fixture + " {\n" + body + "\n}\n");
  }
}
