package io.arc4j.bench;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What is set beside what, and the ratios that arc4j aims for. */
final class Targets {
  record Target(double ratio, boolean allocationFree) {
    boolean isMet(Score score, Score peer) {
      return score.nanos() / peer.nanos() <= ratio
          && (Math.round(score.bytes()) == 0 || !allocationFree);
    }
  }

  record Row(String label, String benchmark, @Nullable Target target) {
    Row(String label, String benchmark) {
      this(label, benchmark, null);
    }
  }

  /** Rows that are all ratios to the first, which is the peer. */
  record Table(String title, List<Row> rows) {
    Table(String title, Row... rows) {
      this(title, List.of(rows));
    }
  }

  /** A size, as the bytes of one benchmark less those of others. */
  record Size(String label, String benchmark, List<String> less) {}

  static final List<Table> TABLES =
      List.of(
          new Table(
              "Retain, read, release",
              new Row("Netty", "OneThread.netty"),
              new Row("two bare atomic adds", "OneThread.atomicAdds"),
              new Row("Lucene", "OneThread.lucene"),
              new Row("`retain`, `get`, `close`", "OneThread.retain", new Target(1.1, true)),
              new Row("`use`", "OneThread.use", new Target(1.1, true)),
              new Row("`retain`, promoted", "OneThread.retainPromoted", new Target(1.2, false)),
              new Row("`use`, promoted", "OneThread.usePromoted", new Target(1.2, false)),
              new Row("weak `load`, `get`, `close`", "OneThread.weakLoad", new Target(1.2, false)),
              new Row("`retain`, handed off", "OneThread.retainHandedOff", new Target(1.8, false)),
              new Row("`use`, handed off", "OneThread.useHandedOff", new Target(1.8, false)),
              new Row(
                  "`retain`, handed off by `move`",
                  "OneThread.retainAfterMove",
                  new Target(1.8, false)),
              new Row("`Confined`", "OneThread.confined", new Target(0.2, true)),
              new Row("`retain`, after every slow path", "OneThread.retainSeasoned"),
              new Row("`use`, after every slow path", "OneThread.useSeasoned")),
          new Table(
              "Two threads on one object",
              new Row("Netty", "TwoThreads.netty"),
              new Row("two bare atomic adds", "TwoThreads.atomicAdds"),
              new Row("Lucene", "TwoThreads.lucene"),
              new Row("`retain`, `get`, `close`", "TwoThreads.retain", new Target(1.0, false))),
          new Table(
              "Create and last close",
              new Row("Netty", "Lifetime.netty"),
              new Row("Lucene", "Lifetime.lucene"),
              new Row("`Cleaner`", "Lifetime.cleaner"),
              new Row("`Strong`", "Lifetime.strong", new Target(1.5, false)),
              new Row("`Confined`", "Lifetime.confined")),
          new Table(
              "Load a variable and close",
              new Row("Lucene's `ReferenceManager`", "Variables.One.lucene"),
              new Row("`AtomicStrong`", "Variables.One.atomicStrong", new Target(1.2, false))),
          new Table(
              "The same on two threads",
              new Row("Lucene's `ReferenceManager`", "Variables.Two.lucene"),
              new Row("`AtomicStrong`", "Variables.Two.atomicStrong", new Target(1.0, false))),
          new Table(
              "A handle's trip through a queue",
              new Row("`ArrayBlockingQueue`", "Queues.arrayBlockingQueue"),
              new Row("`OwningQueue`", "Queues.owningQueue", new Target(1.3, false))),
          new Table(
              "`Scope.move`",
              new Row("10 resources", "Scopes.Moving.move:10"),
              new Row("10,000 resources", "Scopes.Moving.move:10000")),
          new Table(
              "`Scope.close`",
              new Row("100,000 resources", "Scopes.Closing.close:100000"),
              new Row("1,000,000 resources", "Scopes.Closing.close:1000000")),
          allocation("Allocate 256 B, touch, free", "Here.free:%s:256", new Target(0.8, false)),
          new Table(
              "The same, against a shared arena",
              new Row("`Arena.ofShared`", "Allocation.Here.free:SHARED:256"),
              new Row("`OffHeap`", "Allocation.Here.free:ARC4J:256", new Target(0.002, false))),
          allocation("Allocate 64 KiB, zero, touch, free", "Here.free:%s:65536", null),
          allocation("256 B, freed on another thread", "Elsewhere.free:%s:256", null),
          allocation("64 KiB, freed on another thread", "Elsewhere.free:%s:65536", null),
          new Table(
              "Open a view, read, close",
              new Row("Netty's retain and release", "OneThread.netty"),
              new Row("`View.confined`", "Views.openAndClose", new Target(1.5, false))),
          new Table(
              "Open a frame, allocate 256 B, close",
              new Row("`Arena.ofConfined`", "Views.confinedArena"),
              new Row("`NativeStack`", "Views.frame", new Target(0.5, false))),
          new Table(
              "Sum 1 MiB",
              new Row("a plain segment", "Views.sumPlain"),
              new Row("through a view, loop inlined", "Views.sumView", new Target(1.05, false)),
              new Row(
                  "through a view, loop compiled apart",
                  "Views.sumViewApart",
                  new Target(1.05, false)),
              new Row("plain, beside constant `malloc` and `free`", "Views.sumBeside:MALLOC"),
              new Row("plain, beside constant `OffHeap` frees", "Views.sumBeside:ARC4J"),
              new Row("plain, beside constant shared arena closes", "Views.sumBeside:SHARED")),
          new Table(
              "Create and last close, with `arc4j.leaks`",
              new Row("`off`", "Lifetime.strong"),
              new Row("`sample`", "Tracking.sample", new Target(1.5, false)),
              new Row("`all`", "Tracking.all")),
          new Table(
              "Allocate 256 B and free, all tracked",
              new Row("Netty, paranoid", "Tracking.nettyParanoid"),
              new Row("`OffHeap`, with a view, `all`", "Tracking.blockAll")),
          new Table(
              "A leak report",
              new Row("100,000 open handles", "Tracking.report:100000"),
              new Row("1,000,000 open handles", "Tracking.report:1000000")));

  static final List<Row> PIPELINE =
      List.of(
          new Row("Netty's default allocator", "Pipeline.pass:NETTY"),
          new Row("`Arena.ofShared`", "Pipeline.pass:SHARED"),
          new Row("`Arena.ofAuto`, freed by the collector", "Pipeline.pass:AUTO"),
          new Row("`OffHeap`", "Pipeline.pass:ARC4J"));

  static final List<Size> SIZES =
      List.of(
          new Size("Netty's counted wrapper", "netty", List.of()),
          new Size("control block, one per object", "objectAndHandle", List.of("strongHandle")),
          new Size(
              "side table", "promotedObjectAndHandles", List.of("objectAndHandle", "weakHandle")),
          new Size("`Strong`", "strongHandle", List.of()),
          new Size("`Weak`", "weakHandle", List.of()),
          new Size("`Unowned`", "unownedHandle", List.of()),
          new Size("`Confined`", "confinedHandle", List.of()));

  private Targets() {}

  private static Table allocation(String title, String pattern, @Nullable Target target) {
    UnaryOperator<String> benchmark = allocator -> "Allocation." + pattern.formatted(allocator);
    return new Table(
        title,
        new Row("Netty's default allocator", benchmark.apply("NETTY")),
        new Row("Netty's pooled allocator", benchmark.apply("POOLED")),
        new Row("Arrow", benchmark.apply("ARROW")),
        new Row("`allocateDirect`", benchmark.apply("DIRECT")),
        new Row("`Arena.ofConfined`", benchmark.apply("CONFINED")),
        new Row("`Arena.ofShared`", benchmark.apply("SHARED")),
        new Row("bare `malloc`", benchmark.apply("MALLOC")),
        new Row("`OffHeap`, with a view", benchmark.apply("ARC4J"), target));
  }
}
