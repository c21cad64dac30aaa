package io.arc4j.internal;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;

/** Everything that differs between Java versions, as constants that the JIT folds. */
public final class Platform {
  private static final boolean IS_21 = Runtime.version().feature() >= 21;

  /**
   * Before Java 25, checksums, compressors and asynchronous channels refuse a shared arena's
   * buffers.
   */
  public static final boolean TAKES_SHARED_BUFFERS = Runtime.version().feature() >= 25;

  private static final boolean IS_22 = Runtime.version().feature() >= 22;

  private static final MethodHandle THREAD_ID;
  private static final MethodHandle NEW_WRONG_THREAD;
  private static final ThreadFactory FORK_THREADS;

  static {
    try {
      MethodHandles.Lookup lookup = MethodHandles.publicLookup();
      THREAD_ID =
          lookup.findVirtual(Thread.class, IS_21 ? "threadId" : "getId", methodType(long.class));
      NEW_WRONG_THREAD =
          lookup.findConstructor(
              IS_21 ? Class.forName("java.lang.WrongThreadException") : IllegalStateException.class,
              methodType(void.class, String.class));
      FORK_THREADS = IS_21 ? virtualThreads() : Platform::newDaemon;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  // Before Java 21 the only id is getId(), and a subclass can make two threads return the same one.
  private static final ClassValue<Boolean> HAS_TRUE_ID =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          try {
            return type.getMethod("getId").getDeclaringClass() == Thread.class;
          } catch (NoSuchMethodException | LinkageError unreadable) {
            return false;
          }
        }
      };

  private Platform() {}

  /** Returns a positive number that no other thread has, or {@code fallback} if there is none. */
  public static long currentThreadId(long fallback) {
    Thread thread = Thread.currentThread();
    return IS_21 || thread.getClass() == Thread.class || HAS_TRUE_ID.get(thread.getClass())
        ? idOf(thread)
        : fallback;
  }

  /** Returns an unstarted thread: a virtual one from Java 21 on, and a daemon before. */
  public static Thread newForkThread(Runnable task) {
    return FORK_THREADS.newThread(task);
  }

  /** Returns a {@code WrongThreadException}, or before Java 21 an IllegalStateException. */
  public static RuntimeException wrongThread(String message) {
    try {
      return (RuntimeException) NEW_WRONG_THREAD.invoke(message);
    } catch (Throwable e) {
      throw Suppression.rethrow(e);
    }
  }

  /** Returns the thread's id. Before Java 21 it is only good enough to show to a person. */
  public static long idOf(Thread thread) {
    try {
      return (long) THREAD_ID.invokeExact(thread);
    } catch (Throwable e) {
      throw Suppression.rethrow(e);
    }
  }

  /**
   * Makes an object of one of our classes that is compiled for Java 22, if this Java can load that.
   */
  public static <T> Optional<T> newFor22(Class<T> type, String className, Object argument) {
    if (!IS_22) {
      return Optional.empty();
    }
    try {
      Constructor<?> constructor =
          Class.forName(className).getDeclaredConstructor(argument.getClass());
      constructor.setAccessible(true);
      return Optional.of(type.cast(constructor.newInstance(argument)));
    } catch (InvocationTargetException e) {
      throw Suppression.rethrow(e.getTargetException());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static Thread newDaemon(Runnable task) {
    var thread = new Thread(task, "arc4j-fork");
    thread.setDaemon(true);
    return thread;
  }

  private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    return (ThreadFactory)
        Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
  }
}
