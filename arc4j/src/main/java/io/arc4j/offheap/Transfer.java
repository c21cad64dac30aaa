package io.arc4j.offheap;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.internal.Envelope;
import io.arc4j.internal.Trampoline;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.CompletionHandler;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A read or a write of a block on an asynchronous channel.
 *
 * <p>The channel gets a segment that no arena guards, since the JDK never lets go of a guarded one
 * after an operation that fails. A count of the block guards it instead, until the channel calls
 * its handler. A channel's executor may drop that call, so only the handler holds the {@link
 * Envelope}.
 */
final class Transfer<R extends @Nullable Object> implements Envelope.Job {
  private static final int MAX_BUFFER_BYTES = 1 << 30;

  /** Starts one operation of a channel's. */
  interface Operation {
    /** The offset is that of the buffer within the block. */
    void start(ByteBuffer buffer, long offset, CompletionHandler<Integer, @Nullable Void> handler);
  }

  private final Operation operation;
  private final MemorySegment bytes;
  private final boolean repeats;
  private final IntFunction<R> toResult;
  private final CompletableFuture<R> ended = new CompletableFuture<>();

  // The handler writes these before it runs the envelope.
  private int lastCount;
  private @Nullable Throwable failure;
  private long offset;

  private Transfer(
      Operation operation, MemorySegment bytes, boolean repeats, IntFunction<R> toResult) {
    this.toResult = toResult;
    this.operation = operation;
    this.bytes = bytes;
    this.repeats = repeats;
  }

  static CompletableFuture<Integer> once(Strong<Block> block, Operation operation) {
    return begin(block, operation, /* repeats= */ false, count -> count);
  }

  static CompletableFuture<@Nullable Void> untilAllIsDone(
      Strong<Block> block, Operation operation) {
    return Transfer.<@Nullable Void>begin(block, operation, /* repeats= */ true, _ -> null);
  }

  private static <R extends @Nullable Object> CompletableFuture<R> begin(
      Strong<Block> block, Operation operation, boolean repeats, IntFunction<R> toResult) {
    Strong<Block> owner;
    try {
      owner = block.get().own(block);
    } catch (IllegalStateException closed) {
      return CompletableFuture.failedFuture(closed);
    }
    return Handoff.during(
        owner,
        kept -> {
          var transfer = new Transfer<>(operation, kept.get().lendUnguarded(), repeats, toResult);
          transfer.start();
          return transfer.ended;
        });
  }

  private void start() {
    Throwable refusal;
    try {
      refusal = new Envelope(this).sendTo(this::startOperation);
    } catch (OutOfMemoryError noRoom) {
      refusal = noRoom;
    }
    if (refusal != null) {
      ended.completeExceptionally(refusal);
    }
  }

  private void startOperation(Runnable envelope) {
    long length = Math.min(bytes.byteSize() - offset, MAX_BUFFER_BYTES);
    operation.start(
        bytes.asSlice(offset, length).asByteBuffer(),
        offset,
        new CompletionHandler<>() {
          @Override
          public void completed(Integer count, @Nullable Void nothing) {
            lastCount = count;
            envelope.run();
          }

          @Override
          public void failed(Throwable cause, @Nullable Void nothing) {
            failure = cause;
            envelope.run();
          }
        });
  }

  /** An operation has ended. */
  @Override
  public void run() {
    if (failure != null) {
      ended.completeExceptionally(failure);
    } else if (repeats && offset + lastCount < bytes.byteSize()) {
      offset += lastCount;
      Trampoline.run(this::start); // A channel may call its handler from within each write.
    } else {
      ended.complete(toResult.apply(lastCount));
    }
  }

  @Override
  public void drop(RuntimeException reason) {
    ended.completeExceptionally(reason);
  }
}
