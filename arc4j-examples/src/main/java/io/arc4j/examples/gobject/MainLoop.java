package io.arc4j.examples.gobject;

import static io.arc4j.examples.gobject.GLib.MAIN_CONTEXT_ITERATION;
import static io.arc4j.examples.gobject.GLib.MAIN_CONTEXT_NEW;
import static io.arc4j.examples.gobject.GLib.MAIN_CONTEXT_UNREF;
import static io.arc4j.examples.gobject.GLib.MAIN_CONTEXT_WAKEUP;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Pointer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/**
 * A thread that runs a GMainContext, until it and all the objects that are bound to it are closed.
 */
public final class MainLoop implements AutoCloseable {
  /**
   * The parent of each bound object, which inherits its executor. Its deinit is the loop's last
   * task.
   */
  final Strong<?> running;

  private final Thread thread;

  private MainLoop(Thread thread, @Consumed Strong<?> running) {
    this.thread = thread;
    this.running = running;
  }

  public static MainLoop start() {
    var loop =
        new Loop(
            Pointer.own(
                "GMainContext", MAIN_CONTEXT_NEW.callForAddress(), MAIN_CONTEXT_UNREF::call));
    Thread thread = Thread.ofPlatform().daemon().name("main loop").start(loop);
    return new MainLoop(thread, Strong.of(loop, Loop::stop).deinitOn(loop));
  }

  public Thread thread() {
    return thread;
  }

  @Override
  public void close() {
    running.close();
  }

  private static final class Loop implements Runnable, Executor {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Strong<Pointer> context;
    private boolean isStopped;

    Loop(@Consumed Strong<Pointer> context) {
      this.context = context;
    }

    @Override
    public void run() {
      try (context) {
        while (!isStopped) {
          Pointer.run(context, address -> MAIN_CONTEXT_ITERATION.call(address, /* may block */ 1));
          for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
          }
        }
      }
    }

    @Override
    public void execute(Runnable task) {
      tasks.add(task);
      try (Strong<Pointer> open =
          context.tryRetain()) { // The loop may have run it and ended already.
        if (open != null) {
          Pointer.run(open, MAIN_CONTEXT_WAKEUP::call);
        }
      }
    }

    void stop() {
      isStopped = true;
    }
  }
}
