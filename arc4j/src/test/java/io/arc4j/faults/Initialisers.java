package io.arc4j.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds, in a JVM's log, the static initialisers that {@link StackFaults} started with little
 * stack. One that overflows breaks its class for good, and whether it does is a matter of luck.
 */
final class Initialisers {
  // Interpreted, the whole sweep has too little stack for Headroom.requireToInitialize.
  static final List<String> OPTIONS = List.of("-Xint", "-Xlog:class+init:stdout:none");

  static final String THREAD = "sweep";
  static final String SHORT_OF_STACK = "Short of stack: ";
  static final String ROOM_AGAIN = "Room again";

  // It leaves out other threads, classes that have no initialiser, and hidden classes, whose names
  // have a plus sign.
  private static final Pattern STARTED =
      Pattern.compile("Initializing '([^'+]+)' (?!.*by thread \"(?!" + THREAD + "))");

  private Initialisers() {}

  /** Returns "operation: class" for each. */
  static List<String> startedWithLittleStack(String output) {
    assertThat(output).contains("Initializing 'java/lang/String' ", SHORT_OF_STACK);
    List<String> found = new ArrayList<>();
    String operation = null;
    for (String line : output.lines().toList()) {
      Matcher started = STARTED.matcher(line);
      if (line.startsWith(SHORT_OF_STACK)) {
        operation = line.substring(SHORT_OF_STACK.length());
      } else if (line.equals(ROOM_AGAIN)) {
        operation = null;
      } else if (operation != null && started.find()) {
        found.add(operation + ": " + started.group(1));
      }
    }
    return found;
  }
}
