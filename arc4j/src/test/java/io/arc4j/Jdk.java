package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;

/** For tests that are compiled for Java 17: calls Java 21's methods where the JVM has them. */
public final class Jdk {
  public static final boolean IS_21 = Runtime.version().feature() >= 21;

  private Jdk() {}

  /** Makes virtual threads, or before Java 21 ordinary ones. */
  public static ThreadFactory virtualThreads() {
    if (!IS_21) {
      return Thread::new;
    }
    Object builder = call(Thread.class, null, "ofVirtual");
    return (ThreadFactory) call(named("java.lang.Thread$Builder"), builder, "factory");
  }

  public static boolean isVirtual(Thread thread) {
    return IS_21 && (boolean) call(Thread.class, thread, "isVirtual");
  }

  public static Class<?> wrongThreadException() {
    return IS_21 ? named("java.lang.WrongThreadException") : IllegalStateException.class;
  }

  @SuppressWarnings("unchecked")
  public static <T> T resultNow(Future<T> future) {
    if (IS_21) {
      return (T) call(Future.class, future, "resultNow");
    }
    assertThat(future).isDone();
    return Threads.join(future);
  }

  public static Throwable exceptionNow(Future<?> future) {
    if (IS_21) {
      return (Throwable) call(Future.class, future, "exceptionNow");
    }
    assertThat(future).isDone();
    Throwable thrown = catchThrowable(future::get);
    assertThat(thrown).isInstanceOf(ExecutionException.class);
    return thrown.getCause();
  }

  public static boolean hasFailed(Future<?> future) {
    return IS_21
        ? call(Future.class, future, "state").toString().equals("FAILED")
        : exceptionNow(future) != null;
  }

  private static Class<?> named(String name) {
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException e) {
      throw new LinkageError(name, e);
    }
  }

  private static Object call(Class<?> type, Object receiver, String method) {
    try {
      return type.getMethod(method).invoke(receiver);
    } catch (InvocationTargetException e) {
      throw (RuntimeException) e.getCause();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(method, e);
    }
  }
}
