package io.arc4j.offheap;

import io.arc4j.Use;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.owner.Results;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Lends a pointer's address, and carries a callback's failure past C's frames to that loan. */
@SuppressWarnings("StaticAssignmentOfThrowable") // It is kept only until it can be thrown.
final class Loan {
  /*
   * A loan could announce itself in a thread-local, but then each native call would pay for that.
   * Failures are rare, so it is they that do the work. One counts the frames of lend() on its stack,
   * and is recorded for that depth. A loan reads one shared number, and looks further only while some
   * thread has such a record.
   */
  private static final AtomicInteger RECORDS = new AtomicInteger();
  private static final ThreadLocal<@Nullable Failed> INNERMOST = new ThreadLocal<>();

  /**
   * The first failure under the loan at some depth. C may repeat a call that fails, without end.
   */
  private record Failed(long depth, Throwable failure, @Nullable Failed outer) {}

  // One failure that there was no heap or stack to record. Its thread's next loan to end throws it.
  private static volatile @Nullable Thread strandedOn;
  private static @Nullable Throwable stranded;

  private Loan() {}

  /** The caller holds a count of the pointer. */
  static <R extends @Nullable Object, X extends Throwable> R lend(
      Pointer pointer, Use<? super MemorySegment, ? extends R, X> body) throws X {
    R result;
    try (Arena arena = Arena.ofConfined()) {
      result = body.apply(pointer.lend(arena));
    } catch (Throwable ofBody) {
      // The body has probably failed only because the callback did.
      Suppression.throwIfAny(RECORDS.get() == 0 ? null : takeFailure(ofBody));
      throw ofBody;
    }
    Throwable ofCallback = RECORDS.get() == 0 ? null : takeFailure(/* later= */ null);
    if (ofCallback != null) {
      throw Suppression.rethrow(CleanUp.reject(Results.ownerIn(result), ofCallback));
    }
    return result;
  }

  /** Records a callback's failure for the innermost loan on this thread, if there is one. */
  static void record(Throwable failure) {
    try {
      long depth = depth();
      Failed known = INNERMOST.get();
      if (depth > (known == null ? 0 : known.depth)) {
        INNERMOST.set(new Failed(depth, failure, known));
        RECORDS.incrementAndGet();
      }
    } catch (VirtualMachineError noRoom) {
      strand(failure);
    }
  }

  /** Returns the unchecked failure that has been recorded for the calling loan, if any. */
  private static @Nullable Throwable takeFailure(@Nullable Throwable later) {
    Throwable failure =
        Thread.currentThread().equals(strandedOn) ? takeStranded() : takeInnermost();
    if (failure == null) {
      return null;
    }
    return Suppression.first(
        Suppression.isUnchecked(failure)
            ? failure
            : new UndeclaredThrowableException(failure, "A function that C called failed."),
        later);
  }

  private static @Nullable Throwable takeInnermost() {
    Failed known = INNERMOST.get();
    if (known == null || known.depth < depth()) {
      return null;
    }
    INNERMOST.set(known.outer);
    RECORDS.decrementAndGet();
    return known.failure;
  }

  private static synchronized void strand(Throwable failure) {
    if (strandedOn == null) {
      stranded = failure;
      strandedOn = Thread.currentThread();
      RECORDS.incrementAndGet();
    }
  }

  private static synchronized @Nullable Throwable takeStranded() {
    Throwable failure = stranded;
    stranded = null;
    strandedOn = null;
    RECORDS.decrementAndGet();
    return failure;
  }

  private static long depth() {
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(frames ->
            frames
                .filter(frame -> frame.getDeclaringClass() == Loan.class)
                .filter(frame -> frame.getMethodName().equals("lend"))
                .count());
  }
}
