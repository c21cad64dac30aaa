package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VolatileCallSite;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/**
 * The native entry points of one type of function. Freeing one that C is running, or will call, is
 * fatal. So none is ever freed: a closed one waits its turn, and then serves another function.
 *
 * <p>A stub calls through a call site, which the JIT compiles as it would a direct call.
 */
@SuppressWarnings("restricted")
final class Stubs {
  // How many must close after a stub before it is used again. Until then a late call is harmless.
  private static final int QUARANTINE = 1000;

  private static final ConcurrentMap<FunctionDescriptor, Stubs> BY_DESCRIPTOR =
      new ConcurrentHashMap<>();

  static final class Stub {
    final MemorySegment address;
    private final VolatileCallSite site;
    private @Nullable Stub nextClosed;

    @SuppressWarnings("unused") // The closed stub's target holds it only weakly.
    private @Nullable Object keptAlive;

    private Stub(MemorySegment address, VolatileCallSite site) {
      this.address = address;
      this.site = site;
    }
  }

  final Guards guards;

  // This object's monitor guards these.
  private @Nullable Stub oldestClosed;
  private @Nullable Stub newestClosed;
  private int closed;

  private Stubs(FunctionDescriptor descriptor) {
    this.guards = new Guards(descriptor);
  }

  static Stubs of(FunctionDescriptor descriptor) {
    Stubs known = BY_DESCRIPTOR.get(descriptor);
    if (known != null) {
      return known;
    }
    Headroom.requireToInitialize();
    return BY_DESCRIPTOR.computeIfAbsent(descriptor, Stubs::new);
  }

  /** Returns a stub that leads to a target. */
  Stub take(MethodHandle target) {
    Stub stub = pollClosed();
    if (stub == null) {
      var site = new VolatileCallSite(target.type());

      stub =
          new Stub(
              Linker.nativeLinker()
                  .upcallStub(site.dynamicInvoker(), guards.linkedAs, Arena.global()),
              site);
    }
    stub.site.setTarget(target);
    return stub;
  }

  /** Points a stub at another target, and puts it last in line for reuse. This needs no heap. */
  synchronized void giveBack(Stub stub, MethodHandle meanwhile, Object keptAlive) {
    stub.keptAlive = keptAlive;
    stub.site.setTarget(meanwhile);
    if (newestClosed == null) {
      oldestClosed = stub;
    } else {
      newestClosed.nextClosed = stub;
    }
    newestClosed = stub;
    closed++;
  }

  private synchronized @Nullable Stub pollClosed() {
    if (closed <= QUARANTINE) {
      return null;
    }
    Stub stub = requireNonNull(oldestClosed);
    oldestClosed = stub.nextClosed;
    stub.nextClosed = null;
    closed--;
    return stub;
  }
}
