package io.arc4j.internal.dropin;

import io.arc4j.Strong;
import io.arc4j.internal.count.ControlBlock;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.nio.channels.Channel;
import java.nio.channels.FileChannel;
import java.nio.file.WatchService;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.BaseStream;

/** Chooses the wrapper for {@link Strong#as}. */
public final class DropIns {
  // The types whose close() is meant to be called under a blocked call, and wakes it.
  private static final List<Class<?>> WOKEN_BY_CLOSE =
      List.of(
          InputStream.class,
          OutputStream.class,
          Reader.class,
          Writer.class,
          Channel.class,
          WatchService.class);

  private DropIns() {}

  /** Returns a wrapper that has taken the caller's strong count, unless this throws. */
  public static <I extends AutoCloseable> I wrap(ControlBlock<?> object, Class<I> type) {
    Class<?> actual = object.ownedValue().getClass();
    if (!type.isAssignableFrom(actual)) {
      throw DropIn.unsuitable(
          type, "the value is a " + actual.getTypeName() + ". Name a type it has.");
    }
    var owner = new DropIn<>(object, type, isWokenByClose(type));
    try {
      return type.cast(shape(owner, type));
    } catch (RuntimeException | Error failure) {
      owner.untrack();
      throw failure;
    }
  }

  private static boolean isWokenByClose(Class<?> type) {
    for (Class<?> family : WOKEN_BY_CLOSE) {
      if (family.isAssignableFrom(type)) {
        return true;
      }
    }
    return false;
  }

  @SuppressWarnings("unchecked") // wrap() has checked the value's class.
  private static Object shape(DropIn<?> owner, Class<?> type) {
    if (type.equals(InputStream.class)) {
      return new DropInStreams.Input((DropIn<InputStream>) owner);
    } else if (type.equals(OutputStream.class)) {
      return new DropInStreams.Output((DropIn<OutputStream>) owner);
    } else if (type.equals(Reader.class)) {
      return new DropInStreams.CharInput((DropIn<Reader>) owner);
    } else if (type.equals(Writer.class)) {
      return new DropInStreams.CharOutput((DropIn<Writer>) owner);
    } else if (type.equals(FileChannel.class)) {
      return DropInFileChannel.of((DropIn<FileChannel>) owner);
    } else if (type.equals(ExecutorService.class)) {
      return new DropInExecutor<>((DropIn<ExecutorService>) owner);
    } else if (type.equals(ScheduledExecutorService.class)) {
      return new DropInScheduler((DropIn<ScheduledExecutorService>) owner);
    } else if (!type.isInterface()) {
      throw DropIn.unsuitable(
          type,
          "it is a class, whose methods cannot all be forwarded. Name an interface that it"
              + " implements, or InputStream, OutputStream, Reader, Writer or FileChannel."
              + " Otherwise pass a handle from retain().");
    } else if (BaseStream.class.isAssignableFrom(type)) {
      throw DropIn.unsuitable(
          type,
          "a stream can be used only once, so it cannot have two owners. Share its source, and give"
              + " each stream a handle to close with onClose().");
    } else if (ExecutorService.class.isAssignableFrom(type)) {
      throw DropIn.unsuitable(
          type,
          "its own methods could submit tasks that the drop-in never sees. Name ExecutorService or"
              + " ScheduledExecutorService, and decorate the result.");
    } else if (Channel.class.isAssignableFrom(type)) {
      return new DropInChannel(owner, type).newProxy();
    }
    return (isJdbc(type) ? DropInJdbc.of(owner, type) : new DropInProxy(owner, type)).newProxy();
  }

  /** It goes by the name, because a program may run without the module java.sql. */
  private static boolean isJdbc(Class<?> type) {
    for (Class<?> parent : type.getInterfaces()) {
      if (parent.getName().equals("java.sql.Wrapper") || isJdbc(parent)) {
        return true;
      }
    }
    return false;
  }
}
