package io.arc4j.examples;

import io.arc4j.Consumed;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.SubmissionPublisher;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SynchronousSink;
import reactor.core.scheduler.Scheduler;

/** A file as a reactive stream of blocks. Each element is an owner, which the stream may drop. */
final class Streams {
  static final int BLOCK_BYTES = 4096;

  private Streams() {}

  /** Returns the checksum of each whole block. */
  @SuppressWarnings("rawtypes") // A class literal has no type argument.
  static Flux<Long> checksums(Path file, OffHeap budget, Scheduler workers) {
    return Flux.using(
        Scope::open, // Closed when the stream ends, with any block that Reactor has lost.
        inFlight ->
            blocks(file, budget, inFlight)
                .filter(block -> block.get().byteSize() == BLOCK_BYTES)
                .publishOn(workers, /* prefetch= */ 8)
                .map(Streams::checksum)
                .doOnDiscard(Strong.class, Strong::close)); // It covers the operators above it.
  }

  /** The step that takes an element out of the stream closes it. */
  static long checksum(@Consumed Strong<Block> block) {
    try (block;
        View view = View.confined(block)) {
      var crc = new CRC32();
      crc.update(view.segment().asByteBuffer());
      return crc.getValue();
    }
  }

  /**
   * Publishes to one subscriber, which closes each block that it gets and completes {@code done}.
   */
  static void publish(
      ReadableByteChannel from,
      OffHeap budget,
      SubmissionPublisher<Strong<Block>> to,
      Future<?> done)
      throws IOException, InterruptedException, ExecutionException {
    try (Scope inFlight = Scope.open()) {
      while (!done.isDone()) {
        try (Strong<Block> block = read(from, budget)) {
          if (block == null) {
            break;
          }
          to.submit(inFlight.own(block));
        } catch (IOException | RuntimeException failure) {
          to.closeExceptionally(failure);
          throw failure;
        }
      }
      to.close();
      done.get();
    } // Closes what the publisher dropped.
  }

  private static Flux<Strong<Block>> blocks(Path file, OffHeap budget, Scope inFlight) {
    return Flux.using(
        () -> FileChannel.open(file),
        from -> Flux.<Strong<Block>>generate(sink -> emit(from, budget, inFlight, sink)).hide());
  }

  private static void emit(
      ReadableByteChannel from, OffHeap budget, Scope inFlight, SynchronousSink<Strong<Block>> to) {
    try (Strong<Block> block = read(from, budget)) {
      if (block == null) {
        to.complete();
      } else {
        to.next(inFlight.own(block));
      }
    } catch (IOException failure) {
      to.error(failure);
    }
  }

  /** Returns null at the end. */
  private static @Nullable Strong<Block> read(ReadableByteChannel from, OffHeap budget)
      throws IOException {
    try (Strong<Block> block = budget.allocateUninitialized(BLOCK_BYTES);
        View view = View.confined(block)) {
      int bytes = from.read(view.segment().asByteBuffer());
      return bytes < 0 ? null : Block.slice(block, 0, bytes);
    }
  }
}
