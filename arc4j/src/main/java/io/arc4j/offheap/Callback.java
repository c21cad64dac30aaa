package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Deinit;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import java.lang.System.Logger.Level;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One function of a user's that C may call, from its checks to its close. It borrows a stub. */
final class Callback implements Deinit<MemorySegment> {
  private final Stubs stubs;
  private final MethodHandle whileOpen;

  // These are made now, since a close may have no heap. Neither refers to the target.
  private final Runnable reportLateCall;
  private final MethodHandle afterClose;

  private Stubs.@Nullable Stub stub;

  /** Checks a function. {@code onFailure} is null for one that is meant to have no result. */
  Callback(MethodHandle target, FunctionDescriptor descriptor, @Nullable Object onFailure) {
    requireNonNull(target, "target");
    NativeStartup.ensure();
    this.stubs = Stubs.of(requireNonNull(descriptor, "descriptor"));
    Guards guards = stubs.guards;
    if (!target.type().equals(guards.type)) {
      throw new IllegalArgumentException(
          "The target has the type %s, but the descriptor needs %s."
              .formatted(target.type(), guards.type));
    } else if (descriptor.returnLayout().isPresent() != (onFailure != null)) {
      throw new IllegalArgumentException(
          onFailure == null
              ? "The function has a result, so C needs one if it fails. Pass onFailure too."
              : "The function has no result, so it takes no onFailure.");
    }
    Object result = onFailure == null ? null : guards.checkOnFailure(onFailure);
    var failures = new Failures(guards.type);
    this.whileOpen = guards.whileOpen(target, failures::ofTarget, result);
    this.reportLateCall = failures::ofLateCall;
    this.afterClose = guards.afterClose(reportLateCall, result);
  }

  /** Returns the address at which C can call the function. */
  MemorySegment open() {
    stub = stubs.take(whileOpen);
    return stub.address;
  }

  /** Closes the function. A call that has begun goes on. */
  @Override
  public void run(MemorySegment address) {
    stubs.giveBack(requireNonNull(stub), afterClose, reportLateCall);
  }

  /**
   * Reports one function's failed calls. It logs only the first of each kind, since C may not stop.
   */
  private static final class Failures {
    private final MethodType type;
    private final AtomicBoolean hasFailed = new AtomicBoolean();
    private final AtomicBoolean hasBeenLate = new AtomicBoolean();

    Failures(MethodType type) {
      this.type = type;
    }

    void ofTarget(Throwable failure) {
      Loan.record(failure);
      Interrupts.restore(Interrupts.NONE, failure);
      if (!hasFailed.getAndSet(true)) {
        Log.write(
            Level.ERROR,
            "A function " + type + " failed when C called it. Only its first failure is logged.",
            failure);
      }
    }

    void ofLateCall() {
      if (!hasBeenLate.getAndSet(true)) {
        Log.write(
            Level.ERROR,
            "C called a function " + type + " that had been closed.",
            new IllegalStateException(
                "Keep a function open while C may call it: make it a parent of its caller."));
      }
    }
  }
}
