package io.arc4j.leaks;

import static java.util.stream.Collectors.joining;

import io.arc4j.leaks.record.Stack;
import io.arc4j.leaks.record.Text;
import java.util.List;
import java.util.function.Function;

/**
 * The handles that were open at one moment. A report never changes, and holds none of the values.
 */
public final class LeakReport {
  private static final int MAX_GROUPS_SHOWN = 20;

  /**
   * Open handles of one type that were taken with one stack.
   *
   * @param handle the kind of handle and the type of its value, as {@code Strong<java.io.File>}
   * @param count how many are open
   * @param via the library's method that gave them, as {@code Strong.retain}
   * @param threads the names of the first few threads that took them
   * @param stack where they were taken, without the library's frames
   * @param held the open handles that their values hold, at any depth, largest group first
   */
  public record Leak(
      String handle,
      int count,
      String via,
      List<String> threads,
      List<StackTraceElement> stack,
      List<Leak> held) {
    /** Returns the group as a report shows it. */
    @Override
    public String toString() {
      var text = new StringBuilder(describe(Text.MAX_FRAMES_SHOWN));
      text.append(list(held, inner -> ("holding " + inner.describe(1)).indent(2)));
      return text.toString().stripTrailing();
    }

    private String describe(int frames) {
      return Text.group(count, handle, threads, new Stack(via, stack), frames);
    }
  }

  /**
   * Objects that own one another, and so can never deinit.
   *
   * @param path the links from one of them back to itself, as {@code Node.next → Node.next}
   * @param count how many separate sets of objects have that path
   * @param advice which link to weaken
   */
  public record Cycle(String path, int count, String advice) {
    /** Returns the cycle as a report shows it. */
    @Override
    public String toString() {
      return count + " x strong cycle: " + path + "\n    " + advice;
    }
  }

  private final int handles;

  private final List<Leak> leaks;
  private final List<Cycle> cycles;
  private final List<String> blindSpots;
  private final String dot;

  LeakReport(
      int handles, List<Leak> leaks, List<Cycle> cycles, List<String> blindSpots, String dot) {
    this.handles = handles;

    this.leaks = leaks;
    this.cycles = cycles;
    this.blindSpots = blindSpots;
    this.dot = dot;
  }

  /**
   * Tells whether every handle was closed.
   *
   * @return true if there is nothing to report
   */
  public boolean isEmpty() {
    return handles == 0;
  }

  /**
   * Returns the handles that are leaks of their own: those that no value in the report holds, and
   * those that are links of a cycle. Each other handle is {@linkplain Leak#held under} one of
   * these.
   *
   * @return the groups, largest first
   */
  public List<Leak> leaks() {
    return leaks;
  }

  /**
   * Returns the strong cycles among the handles.
   *
   * @return the cycles, commonest first
   */
  public List<Cycle> cycles() {
    return cycles;
  }

  /**
   * Returns the first few places where the search for held handles could not look. A handle in such
   * a place shows as a leak of its own, and a cycle through one does not show as a cycle.
   *
   * @return for each, what it is and the path to it
   */
  public List<String> blindSpots() {
    return blindSpots;
  }

  /**
   * Draws who holds what, up to 300 links. Those of cycles are red, and those that do not own are
   * dashed.
   *
   * @return a graph for Graphviz's {@code dot}
   */
  public String toDot() {
    return dot;
  }

  /**
   * Returns the report for a person to read, with the largest groups and the tops of their stacks.
   */
  @Override
  public String toString() {
    if (isEmpty()) {
      return "No open handles.";
    }
    return (Text.count(handles, "open handle")
            + ":\n"
            + list(cycles, cycle -> cycle + "\n")
            + list(leaks, leak -> leak + "\n")
            + list(blindSpots, spot -> "Could not look into " + spot + "\n"))
        .stripTrailing();
  }

  private static <T> String list(List<T> items, Function<T, String> format) {
    String shown = items.stream().limit(MAX_GROUPS_SHOWN).map(format).collect(joining());
    int more = items.size() - MAX_GROUPS_SHOWN;
    return more > 0 ? shown + "... and " + Text.count(more, "more group") + "\n" : shown;
  }
}
