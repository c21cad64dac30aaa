package io.arc4j.bench;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is set beside what, and the ratios that arc4j aims for. */
final class Targets {
  /** The most time, as a ratio to the peer's, and the most garbage. */
  record Target(double ratio, long bytes) {
    static final long ANY_BYTES = Long.MAX_VALUE;

    Target(double ratio) {
      this(ratio, ANY_BYTES);
    }

    boolean isMet(Score score, Score peer) {
      return score.nanos() / peer.nanos() <= ratio && Math.round(score.bytes()) <= bytes;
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
              "Retain, read, release, in a fresh JVM",
              new Row("Netty", "Retain.netty:false"),
              new Row("`retain`, `get`, `close`", "Retain.strong:false", new Target(1.0, 0))),
          new Table(
              "Retain, read, release",
              new Row("Netty", "OneThread.netty"),
              new Row("two bare atomic adds", "OneThread.atomicAdds"),
              new Row("Lucene", "OneThread.lucene"),
              new Row("`retain`, `get`, `close`", "OneThread.retain", new Target(1.1, 0)),
              new Row("`use`", "OneThread.use", new Target(1.0, 0)),
              new Row("`retain`, promoted", "OneThread.retainPromoted", new Target(1.05)),
              new Row("`use`, promoted", "OneThread.usePromoted"),
              new Row("weak `load`, `get`, `close`", "OneThread.weakLoad"),
              new Row("`retain`, handed off", "OneThread.retainHandedOff", new Target(1.3)),
              new Row("`use`, handed off", "OneThread.useHandedOff"),
              new Row("`retain`, handed off by `move`", "OneThread.retainAfterMove"),
              new Row("`Confined`", "OneThread.confined")),
          new Table(
              "Two threads on one object",
              new Row("Netty", "TwoThreads.netty"),
              new Row("two bare atomic adds", "TwoThreads.atomicAdds"),
              new Row("Lucene", "TwoThreads.lucene"),
              new Row("`retain`, `get`, `close`", "TwoThreads.retain", new Target(0.75))),
          new Table(
              "The same, with work in between",
              new Row("Netty", "TwoThreads.nettyAndWork"),
              new Row("`retain`, `get`, `close`", "TwoThreads.retainAndWork")),
          new Table(
              "Create and last close",
              new Row("Netty", "Lifetime.netty"),
              new Row("Lucene", "Lifetime.lucene"),
              new Row("`Cleaner`", "Lifetime.cleaner"),
              new Row("`Strong`", "Lifetime.strong", new Target(1.4)),
              new Row("`Confined`", "Lifetime.confined")),
          new Table(
              "Map a file and unmap it",
              new Row("`FileChannel.map` in a shared arena", "Mapping.sharedArena"),
              new Row("`OffHeap.map(path)`", "Mapping.block", new Target(1.1, 2048))),
          new Table(
              "Queue a task that owns a handle, and run it",
              new Row("`supplyAsync`, which can lose the handle", "Tasks.supplyAsync:1"),
              new Row("`Handoff.submit`", "Tasks.submit:1"),
              new Row("the same, 10,000 at a time", "Tasks.submit:10000"),
              new Row("the same, a million at a time", "Tasks.submit:1000000")),
          new Table(
              "Read a variable",
              new Row("Lucene's `ReferenceManager`", "Variables.One.lucene"),
              new Row("`load`, `get`, `close`", "Variables.One.load"),
              new Row("`read`", "Variables.One.read", new Target(1.05, 0))),
          new Table(
              "The same on two threads, with a writer",
              new Row("Lucene's `ReferenceManager`", "Variables.Two.lucene"),
              new Row("`load`, `get`, `close`", "Variables.Two.load"),
              new Row("`read`", "Variables.Two.read", new Target(0.5))),
          new Table(
              "Replace a value that has a reader",
              new Row("Lucene's refresh", "Variables.Replacing.lucene"),
              new Row("`store`", "Variables.Replacing.store", new Target(5))),
          new Table(
              "A handle's trip through a queue",
              new Row("`ArrayBlockingQueue`", "Queues.arrayBlockingQueue"),
              new Row("`OwningQueue`", "Queues.owningQueue", new Target(1.3))),
          new Table(
              "`Scope.move`",
              new Row("10 resources", "Scopes.Moving.move:10"),
              new Row("10,000 resources", "Scopes.Moving.move:10000")),
          new Table(
              "`Scope.close`",
              new Row("100,000 resources", "Scopes.Closing.close:100000"),
              new Row("1,000,000 resources", "Scopes.Closing.close:1000000")),
          new Table(
              "Allocate 256 B, touch, free",
              new Row("Netty's default allocator", "Allocation.Small.free:NETTY"),
              new Row("Netty's pooled allocator", "Allocation.Small.free:NETTY_POOLED"),
              new Row("Arrow", "Allocation.Small.free:ARROW"),
              new Row("`allocateDirect`", "Allocation.Small.free:DIRECT"),
              new Row("`Arena.ofShared`", "Allocation.Small.free:SHARED"),
              new Row("bare `malloc`", "Allocation.Small.free:MALLOC"),
              new Row("pool, not zeroed", "Allocation.Small.free:POOL", new Target(0.7, 100)),
              new Row("pool, zeroed", "Allocation.Small.free:POOL_ZEROED", new Target(0.9)),
              new Row("`ByteBufs.allocator`", "Allocation.Small.free:BYTE_BUFS", new Target(1.1))),
          new Table(
              "The same with no pool",
              new Row("`Arena.ofConfined`", "Allocation.Small.free:CONFINED"),
              new Row("`OffHeap.withLimit`", "Allocation.Small.free:UNPOOLED", new Target(1.8))),
          new Table(
              "Allocate 16 KiB, touch, free",
              new Row("Netty's default allocator", "Allocation.Large.free:NETTY"),
              new Row("pool, not zeroed", "Allocation.Large.free:POOL", new Target(0.8)),
              new Row("pool, zeroed", "Allocation.Large.free:POOL_ZEROED"),
              new Row("`ByteBufs.allocator`", "Allocation.Large.free:BYTE_BUFS", new Target(1.1))),
          new Table(
              "256 B, freed on another thread",
              new Row("Netty's default allocator", "Allocation.Elsewhere.free:NETTY:256"),
              new Row("pool", "Allocation.Elsewhere.free:POOL:256", new Target(1.0)),
              new Row("no pool", "Allocation.Elsewhere.free:UNPOOLED:256")),
          new Table(
              "16 KiB, freed on another thread",
              new Row("Netty's default allocator", "Allocation.Elsewhere.free:NETTY:16384"),
              new Row("pool", "Allocation.Elsewhere.free:POOL:16384", new Target(1.3)),
              new Row("no pool", "Allocation.Elsewhere.free:UNPOOLED:16384")),
          new Table(
              "A cache hit and its close",
              new Row("Caffeine's `get` on one core, with Netty's count", "Caching.nettyOnOneCore"),
              new Row("the same, with its upkeep on a second core", "Caching.netty"),
              new Row("`OwningCache`", "Caching.owning", new Target(1.3))),
          new Table(
              "256 B for each short virtual thread",
              new Row("Netty's default allocator", "Allocation.Virtual.free:NETTY"),
              new Row("pool", "Allocation.Virtual.free:POOL", new Target(1.0))),
          new Table(
              "Mixed sizes and lifetimes, two threads",
              new Row("Netty's default allocator", "Mixed.netty:DEFAULT"),
              new Row("Netty's pooled allocator", "Mixed.netty:POOLED"),
              new Row("pool", "Mixed.pool", new Target(0.9))),
          new Table(
              "A 16 KiB buffer through the pipeline",
              new Row("Netty's default allocator", "Pipeline.pass:NETTY"),
              new Row("`Arena.ofShared`", "Pipeline.pass:SHARED"),
              new Row("`Arena.ofAuto`", "Pipeline.pass:AUTO"),
              new Row("pool", "Pipeline.pass:ARC4J", new Target(0.9))),
          new Table(
              "Allocate 256 B and write it to a channel",
              new Row("Netty's pooled buffer", "ChannelWrite.pooled:256"),
              new Row("`ByteBufs.wrap`", "ChannelWrite.wrapped:256", new Target(1.2))),
          new Table(
              "The same with 16 KiB",
              new Row("Netty's pooled buffer", "ChannelWrite.pooled:16384"),
              new Row("`ByteBufs.wrap`", "ChannelWrite.wrapped:16384", new Target(1.2))),
          new Table(
              "An echo server's reply to 256 B",
              new Row("Netty's default allocator", "Echo.reply:256:false"),
              new Row("`ByteBufs.allocator`", "Echo.reply:256:true", new Target(1.05))),
          new Table(
              "Its reply to 16 KiB",
              new Row("Netty's default allocator", "Echo.reply:16384:false"),
              new Row("`ByteBufs.allocator`", "Echo.reply:16384:true", new Target(1.05))),
          new Table(
              "Lend a buffer to another thread",
              new Row("Netty's retain and release", "Lending.netty"),
              new Row("`View.unchecked`", "Lending.unchecked", new Target(1.5))),
          new Table(
              "Open a view, read, close",
              new Row("Netty's retain and release", "OneThread.netty"),
              new Row("`View.confined`", "Views.openAndClose", new Target(1.5))),
          new Table(
              "Open a frame, allocate 256 B, close",
              new Row("`Arena.ofConfined`", "Views.confinedArena"),
              new Row("`NativeStack`", "Views.frame", new Target(0.5))),
          new Table(
              "A trivial downcall",
              new Row("with a shared arena's segment", "Pointers.downcallShared"),
              new Row("through `Pointer.use`", "Pointers.downcallUse", new Target(1.2, 0))),
          new Table(
              "Own a C object, and close it",
              new Row("a shared arena and `reinterpret`", "Pointers.ownShared"),
              new Row("`Pointer.own`", "Pointers.ownPointer", new Target(0.005))),
          new Table(
              "Make a function pointer, and close it",
              new Row("`upcallStub` in a shared arena", "Pointers.makeStub"),
              new Row("`Pointer.toFunction`", "Pointers.makeFunction", new Target(0.05))),
          new Table(
              "Call into C and back",
              new Row("a plain stub", "Pointers.callStub"),
              new Row("from `Pointer.toFunction`", "Pointers.callFunction", new Target(1.2))),
          new Table(
              "Read 4 KiB of a file",
              new Row("a `FileChannel`", "DropIns.read:false"),
              new Row("its drop-in", "DropIns.read:true", new Target(1.1))),
          new Table(
              "Read a JDBC row of two columns",
              new Row("H2", "DropIns.row:false"),
              new Row("through a drop-in, which should add at most 50 ns", "DropIns.row:true")),
          new Table(
              "Sum 1 MiB",
              new Row("a plain segment", "Views.sumPlain"),
              new Row("through a view, loop inlined", "Views.sumView", new Target(1.05)),
              new Row(
                  "through a view, loop compiled apart", "Views.sumViewApart", new Target(1.05)),
              new Row("plain, beside constant `malloc` and `free`", "Views.sumBeside:MALLOC"),
              new Row("plain, beside constant `OffHeap` frees", "Views.sumBeside:UNPOOLED"),
              new Row("plain, beside constant shared arena closes", "Views.sumBeside:SHARED")),
          new Table(
              "Create and last close, with `arc4j.leaks`",
              new Row("`off`", "Tracking.off"),
              new Row("no flag", "Tracking.byDefault"),
              new Row("`sample`", "Tracking.sample", new Target(1.2)),
              new Row("`all`", "Tracking.all")),
          new Table(
              "Allocate 256 B and free, all tracked",
              new Row("Netty, paranoid", "Tracking.nettyParanoid"),
              new Row("`OffHeap`, with a view, `all`", "Tracking.blockAll", new Target(0.7))),
          new Table(
              "A leak report",
              new Row("100,000 open handles", "Tracking.report:100000"),
              new Row("1,000,000 open handles", "Tracking.report:1000000")));

  /** The rows whose tail latency or resident memory matters. */
  static final List<Row> UNDER_LOAD =
      List.of(
          new Row("pipeline, Netty's default allocator", "Pipeline.pass:NETTY"),
          new Row("pipeline, `Arena.ofShared`", "Pipeline.pass:SHARED"),
          new Row("pipeline, `Arena.ofAuto`", "Pipeline.pass:AUTO"),
          new Row("pipeline, pool", "Pipeline.pass:ARC4J"),
          new Row("mixed, Netty's default allocator", "Mixed.netty:DEFAULT"),
          new Row("mixed, Netty's pooled allocator", "Mixed.netty:POOLED"),
          new Row("mixed, pool", "Mixed.pool"));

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
}
