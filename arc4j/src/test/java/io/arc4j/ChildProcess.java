package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs programs to their end: the C compiler, and JVMs for tests that could kill their own. */
public final class ChildProcess {
  private ChildProcess() {}

  /** Runs a class's {@code main} with native access, and returns what it printed. */
  public static String java(Class<?> main, String... arguments) throws Exception {
    return java(List.of("--enable-native-access=ALL-UNNAMED"), main, arguments);
  }

  public static String java(List<String> options, Class<?> main, String... arguments)
      throws Exception {
    return run(javaCommand(options, main, arguments));
  }

  public static List<String> javaCommand(List<String> options, Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(options);
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return command;
  }

  /** Returns the output of a command, which must succeed. */
  public static String run(List<String> command) throws IOException, InterruptedException {
    Path output = Files.createTempFile("arc4j", ".txt");
    Process process = null;
    try {
      process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
      int status = process.waitFor();
      String printed = Files.readString(output);
      assertThat(status).as(printed).isZero();
      return printed;
    } finally {
      if (process != null) {
        process.destroyForcibly();
      }
      Files.delete(output);
    }
  }
}
