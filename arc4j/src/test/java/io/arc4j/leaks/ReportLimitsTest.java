package io.arc4j.leaks;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.CycleReportTest.Node;
import io.arc4j.leaks.LeakReport.Leak;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A report stays short enough to read, and says what it leaves out. */
@LeakCheck.Off
class ReportLimitsTest {
  private final LeakTracker tracker = LeakTracker.start();

  @AfterEach
  void stop() {
    tracker.close();
  }

  private static void ring(int links) {
    Strong<Node> first = Strong.of(new Node());
    Node last = first.get();
    for (int i = 1; i < links; i++) {
      Strong<Node> next = Strong.of(new Node());
      last.next = next;
      last = next.get();
    }
    last.next = first;
  }

  private static LeakReport of(int groups) {
    var leak = new Leak("Strong<T>", 1, "Strong.of", List.of("main"), List.of(), List.of());
    return new LeakReport(groups, Collections.nCopies(groups, leak), List.of(), List.of(), "");
  }

  @Test
  void aCycleShowsTwelveLinks() {
    ring(12);
    ring(13);

    String twelve = "Node.next" + " → Node.next".repeat(11);
    assertThat(tracker.report().cycles())
        .extracting(LeakReport.Cycle::path)
        .containsExactly(twelve, twelve + " → … (13 links)");
  }

  @Test
  void aTangleShowsEightCycles() {
    try (Strong<Node> hub = Strong.of(new Node())) {
      List<Object> links = new ArrayList<>();
      for (int depth = 0; depth < 6; depth++) {
        links.add(hub.retain());
        links.add(Map.of(hub.retain(), depth));
        links = new ArrayList<>(List.of(links));
      }
      hub.get().next = links;
    }

    assertThat(tracker.report().cycles()).hasSize(8);
  }

  @Test
  void theGraphHasThreeHundredEdges() {
    ring(300);
    assertThat(tracker.report().toDot()).doesNotContain("not drawn");

    ring(2);

    String dot = tracker.report().toDot();
    assertThat(dot).contains("\"2 more links not drawn");
    assertThat(dot.lines().filter(line -> line.contains("->"))).hasSize(300);
  }

  @Test
  void aGroupNamesEightThreads() {
    for (int i = 0; i < 9; i++) {
      Threads.onAnotherThread(() -> Strong.of(new Node()));
    }

    assertThat(tracker.report().leaks().get(0).threads()).hasSize(8);
  }

  @Test
  void theTextShowsTwentyGroups() {
    assertThat(of(20).toString()).doesNotContain("more group");
    assertThat(of(21).toString()).endsWith("... and 1 more group");
  }
}
