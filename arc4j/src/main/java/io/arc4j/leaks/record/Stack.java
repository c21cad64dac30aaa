package io.arc4j.leaks.record;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A stack without the library's frames.
 *
 * @param via the library's method that the user called, such as {@code Strong.retain}
 */
public record Stack(String via, List<StackTraceElement> frames) {
  private static final int MAX_SHARED = 4096;
  private static final Map<List<StackTraceElement>, Stack> SHARED = new ConcurrentHashMap<>();

  static Stack of(StackTraceElement[] whole) {
    if (SHARED.size() > MAX_SHARED) {
      SHARED.clear();
    }
    List<StackTraceElement> key = List.of(whole);
    Stack known = SHARED.get(key);
    if (known == null) {
      known = trim(key); // Not inside the map: it may load classes.
      SHARED.put(key, known);
    }
    return known;
  }

  /** Returns the line of the user's that called the library, or one of its adapters. */
  String place() {
    return frames.stream()
        .filter(
            frame -> !frame.getClassName().matches("java\\..*|io\\.arc4j\\.(netty|kotlin)\\..*"))
        .findFirst()
        .map(String::valueOf)
        .orElseGet(frames::toString);
  }

  private static Stack trim(List<StackTraceElement> whole) {
    int inside =
        (int) whole.stream().takeWhile(frame -> Library.hasClass(frame.getClassName())).count();
    List<StackTraceElement> frames =
        whole.stream()
            .skip(inside)
            .filter(frame -> !Library.hasClass(frame.getClassName()))
            .toList();
    return new Stack(inside == 0 ? "arc4j" : describe(whole.get(inside - 1)), frames);
  }

  private static String describe(StackTraceElement frame) {
    String type = frame.getClassName().substring(frame.getClassName().lastIndexOf('.') + 1);
    return frame.getMethodName().equals("<init>")
        ? "new " + type
        : type + "." + frame.getMethodName();
  }
}
