package io.arc4j.internal;

import java.util.concurrent.Executor;

/** Runs each task on a new thread that the JVM waits for. */
public final class Background implements Executor {
  public static final Executor EXECUTOR = new Background();

  private Background() {}

  @Override
  public void execute(Runnable task) {
    var thread =
        new Thread(
            /* group= */ null,
            task,
            "arc4j-deinit",
            /* stackSize= */ 0,
            /* inheritThreadLocals= */ false);
    thread.setDaemon(false);
    thread.start();
  }
}
