package io.arc4j.examples.gobject;

import static io.arc4j.examples.gobject.GLib.ACTION_ACTIVATE;
import static io.arc4j.examples.gobject.GLib.ACTION_NAME_IS_VALID;
import static io.arc4j.examples.gobject.GLib.ACTIVATE_HANDLER;
import static io.arc4j.examples.gobject.GLib.SCRATCH;
import static io.arc4j.examples.gobject.GLib.SIGNAL_CONNECT_DATA;
import static io.arc4j.examples.gobject.GLib.SIGNAL_HANDLER_DISCONNECT;
import static io.arc4j.examples.gobject.GLib.SIMPLE_ACTION_NEW;
import static java.lang.foreign.MemorySegment.NULL;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.examples.CFunction;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** A GSimpleAction: an object with a name, and a signal that anyone can fire. */
public final class GAction extends GObject {
  static final String TYPE = "GSimpleAction";

  /** A handler's connection, which keeps its action alive. The handler itself may close it. */
  public static final class Connection implements AutoCloseable {
    private final Strong<Pointer> handler;

    private Connection(@Consumed Strong<Pointer> handler) {
      this.handler = handler;
    }

    @Override
    public void close() {
      handler.close();
    }
  }

  GAction(@Consumed Strong<Pointer> pointer) {
    super(pointer);
  }

  public static GAction named(String name) {
    return create(name);
  }

  /**
   * Makes an action that is released on a loop's thread, and that keeps the loop running till then.
   */
  public static GAction named(String name, MainLoop loop) {
    return create(name, loop.running);
  }

  /** Runs each handler. If one throws, the others still run, and then this throws. */
  public void activate() {
    Pointer.run(pointer, action -> ACTION_ACTIVATE.call(action, NULL));
  }

  public Connection onActivate(Runnable handler) {
    MethodHandle target =
        CFunction.target(
            ACTIVATE_HANDLER,
            _ -> {
              handler.run();
              return null;
            });
    try (Strong<Pointer> function = Pointer.toFunction(target, ACTIVATE_HANDLER)) {
      return new Connection(Pointer.use(pointer, action -> connect(action, function)));
    }
  }

  /** GLib owns the function until the handler is disconnected and its last call has returned. */
  private Strong<Pointer> connect(MemorySegment action, Strong<Pointer> function) {
    try (Arena scratch = SCRATCH.openArena()) {
      MemorySegment signal = scratch.allocateFrom("activate");
      long id =
          Pointer.use(
              function,
              code ->
                  SIGNAL_CONNECT_DATA.callForLong(
                      action,
                      signal,
                      code,
                      NativeRef.export(function),
                      NativeRef.releaseFunction(),
                      0));
      // A segment of global scope, since the one that was lent dies with this call.
      MemorySegment instance = MemorySegment.ofAddress(action.address());
      return Pointer.own(
          "signal handler",
          instance,
          object -> SIGNAL_HANDLER_DISCONNECT.call(object, id),
          pointer);
    }
  }

  private static GAction create(String name, Strong<?>... parents) {
    try (Arena scratch = SCRATCH.openArena()) {
      MemorySegment text = scratch.allocateFrom(name);
      if (ACTION_NAME_IS_VALID.callForInt(text) == 0) {
        throw new IllegalArgumentException("GLib does not allow the name of this action: " + name);
      }
      return new GAction(
          References.take(TYPE, SIMPLE_ACTION_NEW.callForAddress(text, NULL), parents));
    }
  }
}
