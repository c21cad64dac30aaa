package io.arc4j.leaks.record;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;

/** Names for reports. Whatever a user has put in a name stays text. */
public final class Text {
  public static final int MAX_FRAMES_SHOWN = 12;

  private static final ClassValue<String> BRIEF =
      new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
          return shorten(type);
        }
      };

  private Text() {}

  /** Returns {@code Strong<java.io.File>}. */
  public static String handle(Class<?> kind, Type type) {
    String own = Library.reportedAs(type);
    return own != null ? own : kind.getSimpleName() + "<" + plain(type.getTypeName()) + ">";
  }

  /** Returns {@code java.io.File}. */
  static String value(Type type) {
    String own = Library.reportedAs(type);
    return own != null ? own : plain(type.getTypeName());
  }

  /** Returns a class's name without its package or enclosing class, where it has such a name. */
  public static String brief(Type type) {
    return type instanceof Class<?> named ? BRIEF.get(named) : plain(type.getTypeName());
  }

  static String shorten(Class<?> type) {
    if (type.isHidden() && type.getName().contains("$$Lambda")) {
      return "lambda";
    }
    // Not getSimpleName, which is empty for an anonymous class and may load the enclosing one.
    String name = type.getTypeName().substring(type.getTypeName().lastIndexOf('.') + 1);
    return plain(name.replaceFirst("^.*\\$\\d*(?=\\D)", ""));
  }

  /** Describes handles of one type that were taken with one stack, and shows the top of that. */
  public static String group(
      int count, String handle, List<String> threads, Stack stack, int maxFrames) {
    String on = threads.stream().map(Text::quoted).collect(joining(", "));
    return "%s x %s from %s, on %s\n".formatted(count, handle, stack.via(), on)
        + stack.frames().stream()
            .limit(maxFrames)
            .map(frame -> "    at " + plain(frame.toString()) + "\n")
            .collect(joining());
  }

  public static String quoted(String name) {
    return '"' + plain(name) + '"';
  }

  /** Replaces what would start a line, or steer a terminal. */
  public static String plain(String text) {
    var out = new StringBuilder();
    text.codePoints()
        .forEach(c -> {
          switch (Character.getType(c)) {
            case Character.CONTROL,
                Character.FORMAT,
                Character.LINE_SEPARATOR,
                Character.PARAGRAPH_SEPARATOR ->
                out.append("\\u%04x".formatted(c));
            default -> out.appendCodePoint(c);
          }
        });
    return out.toString();
  }

  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}
