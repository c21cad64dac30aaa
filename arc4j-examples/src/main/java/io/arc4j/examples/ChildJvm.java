package io.arc4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;

/** Runs a class's {@code main} in a JVM of its own, with this one's class path. */
public final class ChildJvm {
  private ChildJvm() {}

  /** Returns what it printed, or throws with that if it failed. */
  public static String run(Class<?> main, String argument)
      throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    Process process =
        new ProcessBuilder(
                java,
                "--enable-native-access=ALL-UNNAMED",
                "--add-opens=java.base/java.nio=ALL-UNNAMED", // For Arrow.
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                main.getName(),
                argument)
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(main.getName() + " failed: " + output);
    }
    return output;
  }
}
