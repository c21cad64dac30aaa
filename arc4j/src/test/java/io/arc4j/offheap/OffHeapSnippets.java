package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Deinit;
import io.arc4j.Handoff;
import io.arc4j.Strong;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** The examples in the off-heap Javadoc, which takes them from here by region. */
final class OffHeapSnippets {
  private OffHeapSnippets() {}

  static CompletableFuture<Long> allocate(Executor executor) {
    // @start region="allocate"
    OffHeap heap = OffHeap.pooled(64 << 20);
    try (Strong<Block> block = heap.allocate(4096);
        View view = View.confined(block)) {
      view.segment().set(JAVA_LONG, 0, 42);
      return Handoff.lend(
          executor,
          block.retain(),
          theirs -> {
            try (View reader = View.confined(theirs)) {
              return reader.segment().get(JAVA_LONG, 0);
            }
          });
    } // Whichever thread finishes last frees the block.
    // @end
  }

  static Strong<Block> child(OffHeap pool, String peer) throws InterruptedException {
    // @start region="child"
    OffHeap connection = pool.child(peer, 1 << 20);
    return connection.allocate(16 << 10, Duration.ofSeconds(5)); // A slow peer waits here.
    // @end
  }

  static CompletableFuture<Integer> allocateWhenAvailable(
      OffHeap connection, ReadableByteChannel channel, Executor executor) {
    // @start region="allocateWhenAvailable"
    return Handoff.then(
        connection.allocateWhenAvailable(16 << 10, executor),
        executor,
        block -> {
          try (View view = View.confined(block)) {
            return channel.read(view.segment().asByteBuffer());
          }
        });
    // @end
  }

  static void view(Strong<Block> block, FileChannel file) throws IOException {
    // @start region="view"
    try (View view = View.confined(block)) {
      file.read(view.segment().asByteBuffer());
    }
    // @end
  }

  static int use(Strong<Block> block) {
    // @start region="use"
    return View.use(block, bytes -> bytes.get(JAVA_INT, 0));
    // @end
  }

  static long arena(OffHeap budget, MethodHandle strlen) throws Throwable {
    // @start region="arena"
    try (Arena arena = budget.openArena()) {
      return (long) strlen.invokeExact(arena.allocateFrom("charged to the budget"));
    }
    // @end
  }

  static Strong<BooleanSupplier> pressure(OffHeap budget, Queue<Strong<Block>> spares) {
    // @start region="pressure"
    return budget.onPressure(() -> {
      try (Strong<Block> spare = spares.poll()) {
        return spare != null;
      }
    });
    // @end
  }

  static long stack(NativeStack stack, MethodHandle strlen) throws Throwable {
    // @start region="stack"
    try (Arena frame = stack.push()) {
      return (long) strlen.invokeExact(frame.allocateFrom("scratch"));
    }
    // @end
  }

  static void export(Strong<Runnable> listener, MethodHandle subscribe) throws Throwable {
    // @start region="export"
    // void subscribe(void *context, void (*destroy)(void *));
    subscribe.invokeExact(NativeRef.export(listener), NativeRef.releaseFunction());
    // @end
  }

  static int pointer(
      MethodHandle fopen,
      MethodHandle fgetc,
      MethodHandle fclose,
      MemorySegment path,
      MemorySegment mode)
      throws Throwable {
    Deinit<MemorySegment> close =
        address -> {
          try {
            fclose.invoke(address);
          } catch (Throwable e) {
            throw new AssertionError(e);
          }
        };
    // @start region="pointer"
    try (Strong<Pointer> file =
        Pointer.own("FILE", (MemorySegment) fopen.invokeExact(path, mode), close)) {
      return Pointer.use(file, address -> (int) fgetc.invokeExact(address));
    }
    // @end
  }

  static void function(MethodHandle qsort, MethodHandle compare, MemorySegment longs)
      throws Throwable {
    // @start region="function"
    var descriptor = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
    try (Strong<Pointer> comparator = Pointer.toFunction(compare, descriptor, /* onFailure= */ 0)) {
      Pointer.run(comparator, address -> qsort.invoke(longs, longs.byteSize() / 8, 8L, address));
    } // If compare threw, so has run.
    // @end
  }

  static CompletableFuture<Void> echo(AsynchronousSocketChannel socket, OffHeap pool)
      throws ExecutionException, InterruptedException {
    // @start region="echo"
    try (Strong<Block> buffer = pool.allocate(16 << 10)) {
      int count = Block.read(socket, buffer).get();
      try (Strong<Block> received = Block.slice(buffer, 0, Math.max(0, count))) {
        return Block.write(socket, received);
      }
    } // The write keeps the bytes until it has ended.
    // @end
  }
}
