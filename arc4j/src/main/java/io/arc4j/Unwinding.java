package io.arc4j;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * A teardown that branches. A scope holds handles to objects that were built from scopes, to any
 * depth, so this keeps on the heap the stack that recursion would keep on the thread. The order is
 * recursion's.
 */
final class Unwinding {
  /** Is told, on the closing thread, of one object's teardown. */
  interface Watcher extends AutoCloseable {
    void beforeDeinit();

    /** The object has been torn down, and so has each parent that it was the last to own. */
    @Override
    void close();
  }

  /** An object's clean-up, with someone watching it. */
  record Watch(Watcher watcher, @Nullable Object cleanUp) {}

  /** A scope whose teardown is under way. */
  private static final class Frame {
    final ScopeStack stack;

    // The object whose deinit this is, if any, and the interrupt that is being kept from it.
    final @Nullable HeapObject<Object> object;
    final boolean interrupted;

    @Nullable Throwable firstFailure;

    Frame(ScopeStack stack, @Nullable HeapObject<Object> object) {
      this.stack = stack;
      this.object = object;
      this.interrupted = object != null && Thread.interrupted();
    }
  }

  private final Deque<Frame> frames = new ArrayDeque<>();
  private @Nullable Throwable failure;

  private Unwinding(@Nullable Throwable earlier) {
    this.failure = earlier;
  }

  static boolean isNeededFor(@Nullable Object cleanUp) {
    return cleanUp instanceof ScopeStack || cleanUp instanceof Watch;
  }

  /** Tears down an ownerless object, and all that falls with it. Returns the first failure. */
  static @Nullable Throwable tearDown(
      HeapObject<Object> object, @Nullable Object cleanUp, @Nullable Throwable earlier) {
    var unwinding = new Unwinding(earlier);
    unwinding.descend(unwinding.deinit(object, cleanUp));
    return unwinding.run();
  }

  /** Tears down what a scope held, and throws the first failure. */
  static void tearDown(ScopeStack stack) {
    var unwinding = new Unwinding(/* earlier= */ null);
    unwinding.frames.push(new Frame(stack, /* object= */ null));
    Failures.throwIfAny(unwinding.run());
  }

  private @Nullable Throwable run() {
    for (Frame frame = frames.peek(); frame != null; frame = frames.peek()) {
      if (Thread.currentThread().isInterrupted()) {
        frame.stack.cancel();
      }
      Object entry = frame.stack.pop();
      if (entry == null) {
        frames.pop();
        leave(frame);
      } else {
        close(entry, frame.stack);
      }
    }
    return failure;
  }

  @SuppressWarnings("IfChainToSwitch") // It would spin a class when the first scope closes.
  private void close(Object entry, ScopeStack from) {
    if (entry instanceof Strong<?> handle) {
      descend(handle.tryTakeCount() ? Teardown.release(handle.object) : null);
    } else if (entry instanceof Scope nested) {
      if (nested.tryBeginClose()) {
        frames.push(new Frame(nested.stack, /* object= */ null));
      }
    } else if (entry instanceof Fork<?> fork) {
      fork.awaitEnd(from::cancel).forEach(this::fail);
    } else {
      Throwable thrown = Teardown.attempt(Teardown.CLOSE, (AutoCloseable) entry);
      fail(Failures.add(/* first= */ null, thrown, entry.getClass()));
    }
  }

  /** Tears down an object and then its parents, as far as the first that needs a frame. */
  private void descend(@Nullable HeapObject<Object> ownerless) {
    HeapObject<Object> object = ownerless;
    while (object != null) {
      object = deinit(object, object.takeCleanUp());
    }
  }

  /** Runs a deinit, or pushes the frame that will. Returns the parent, if it is next. */
  private @Nullable HeapObject<Object> deinit(HeapObject<Object> object, @Nullable Object watched) {
    Object cleanUp = watched;
    while (cleanUp instanceof Watch watch) {
      watch.watcher().beforeDeinit();
      frames.push(new Frame(ScopeStack.of(watch.watcher()), /* object= */ null));
      cleanUp = watch.cleanUp();
    }
    if (cleanUp instanceof ScopeStack parts) {
      frames.push(new Frame(parts, object));
      return null;
    }
    Object value = object.ownedValue();
    Throwable thrown = cleanUp == null ? null : Teardown.attempt(Teardown.asDeinit(cleanUp), value);
    fail(Teardown.finish(object, value, thrown, /* earlier= */ null));
    return Teardown.releaseParent(object);
  }

  private void leave(Frame frame) {
    blameCurrentFrame(frame.firstFailure);
    if (frame.object != null) {
      Teardown.restoreInterrupt(frame.interrupted, /* thrown= */ null);
      // A built object has no parent and no free, so this ends it.
      if (frame.object.finishDeinit(frame.firstFailure)) {
        frame.object.clearValue();
      }
    }
  }

  private void fail(@Nullable Throwable unchecked) {
    if (unchecked != null) {
      failure = Failures.add(failure, unchecked);
      blameCurrentFrame(unchecked instanceof DeinitException ? unchecked.getCause() : unchecked);
    }
  }

  /** Keeps what awaitDeinit should report of each object whose deinit is still under way. */
  private void blameCurrentFrame(@Nullable Throwable thrown) {
    Frame frame = frames.peek();
    if (frame != null && frame.firstFailure == null) {
      frame.firstFailure = thrown;
    }
  }
}
