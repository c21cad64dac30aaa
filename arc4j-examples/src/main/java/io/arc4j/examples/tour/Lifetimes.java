package io.arc4j.examples.tour;

import io.arc4j.RefCounts;
import io.arc4j.Strong;
import io.arc4j.Weak;
import io.arc4j.leaks.LeakTracker;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of the tour that follow single objects from birth to death. */
final class Lifetimes {
  private final PrintStream out;
  private final List<String> events = new ArrayList<>();

  Lifetimes(PrintStream out) {
    this.out = out;
  }

  void scope() throws InterruptedException {
    try (Strong<Node> node = Strong.of(new Node("a", events))) {
      node.get().use();
    }
    events.add("scope left");
    show("with the close");

    showWithReport("without it", this::forgetTheClose);
  }

  @SuppressWarnings("HandleLeak") // The mistake is the point.
  private void forgetTheClose() {
    Strong<Node> node = Strong.of(new Node("b", events));
    node.get().use();
  }

  void stack() throws InterruptedException {
    try (Strong<String> handle = Strong.of("value", _ -> printStack())) {
      Thread.ofPlatform().name("closer").start(handle::close).join();
    }
  }

  private void printStack() {
    out.println("   in the deinit, on thread " + Thread.currentThread().getName());
    StackWalker.getInstance()
        .walk(frames -> frames.skip(1).toList())
        .forEach(
            frame -> out.println("     at " + frame.getClassName() + "." + frame.getMethodName()));
  }

  void weak() {
    try (Strong<String> owner = Strong.of("the value", _ -> {})) {
      showCounts("one owner", owner.counts(), "");
      try (Weak<String> weak = owner.weak()) {
        showCounts("weak()", weak.counts(), loaded(weak));
        owner.close();
        showCounts("owner closed", weak.counts(), loaded(weak));
      }
      showCounts("weak closed", owner.counts(), "");
    }
  }

  private static String loaded(Weak<String> weak) {
    try (Strong<String> loaded = weak.load()) {
      return ", load() gives " + (loaded == null ? "null" : loaded.get());
    }
  }

  private void showCounts(String when, RefCounts counts, String more) {
    out.printf(
        "   %-15s %-5s strong=%d weak=%d, counts %s%s%n",
        when + ":",
        counts.state(),
        counts.strong(),
        counts.weak(),
        counts.hasSideTable() ? "in a side table" : "inline",
        more);
  }

  private void makeCycle() {
    try (Strong<Node> a = Strong.of(new Node("a", events));
        Strong<Node> b = Strong.of(new Node("b", events))) {
      a.get().next = b.retain();
      b.get().next = a.retain();
    }
  }

  void cycles() throws InterruptedException {
    showWithReport("both strong", this::makeCycle);

    try (Strong<Node> a = Strong.of(new Node("a", events));
        Strong<Node> b = Strong.of(new Node("b", events))) {
      a.get().next = b.retain();
      b.get().previous = a.weak();
    }
    events.add("scope left");
    show("one weak");
  }

  /** On a thread of its own, so that the report's stacks are short. */
  private void showWithReport(String label, Runnable mistake) throws InterruptedException {
    try (LeakTracker tracker = LeakTracker.startHere()) {
      Thread.ofPlatform().name("careless").start(mistake).join();
      events.add("scope left");
      show(label);
      out.print(tracker.report().toString().indent(5));
    }
  }

  private void show(String label) {
    out.printf("   %-15s %s%n", label + ":", String.join(", ", events));
    events.clear();
  }

  private static final class Node implements AutoCloseable {
    private final String name;
    private final List<String> events;
    @Nullable Strong<Node> next;
    @Nullable Weak<Node> previous;

    Node(String name, List<String> events) {
      this.events = events;
      this.name = name;
      events.add("init " + name);
    }

    void use() {
      events.add("use " + name);
    }

    @Override
    public void close() {
      try (Strong<Node> _ = next;
          Weak<Node> _ = previous) {
        events.add("deinit " + name);
      }
    }
  }
}
