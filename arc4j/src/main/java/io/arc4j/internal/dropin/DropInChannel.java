package io.arc4j.internal.dropin;

import io.arc4j.Use;
import io.arc4j.internal.Cancellable;
import io.arc4j.internal.CleanUp;
import java.lang.reflect.Method;
import java.nio.channels.Channel;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.InterruptibleChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link DropIn} the shape of a channel interface. The JDK closes a channel if the thread
 * that uses it is interrupted. Here that closes only the drop-in, wherever that can be arranged.
 */
final class DropInChannel extends DropInProxy {
  private static final Set<Class<?>> INTERRUPTIBLE =
      Set.of(
          ReadableByteChannel.class,
          WritableByteChannel.class,
          ScatteringByteChannel.class,
          GatheringByteChannel.class,
          SeekableByteChannel.class);

  DropInChannel(DropIn<?> owner, Class<?> type) {
    super(owner, type);
  }

  @Override
  @Nullable Object call(Object proxy, Object resource, Method method, Object[] arguments)
      throws Throwable {
    if (!INTERRUPTIBLE.contains(method.getDeclaringClass())) {
      return super.call(proxy, resource, method, arguments);
    }
    return DropInChannel.<Channel, @Nullable Object, Throwable>guard(
        this, (Channel) resource, channel -> super.call(proxy, channel, method, arguments));
  }

  /**
   * Does I/O that an interrupt would end by closing the channel. An interrupt that is pending never
   * reaches a channel that others need, and a fork's waits until a file's call has returned. A
   * socket's may never return, so a cancellation still closes that.
   */
  static <C extends Channel, R extends @Nullable Object, X extends Throwable> R guard(
      DropIn.Shaped wrapper, C channel, Use<? super C, ? extends R, X> io)
      throws X, ClosedByInterruptException {
    DropIn<?> owner = wrapper.owner();
    Cancellable fork = channel instanceof FileChannel ? Cancellable.current() : null;
    BooleanSupplier outer = fork == null ? null : fork.deferInterruptWhile(owner::mustProtect);
    try {
      if (Thread.currentThread().isInterrupted() && wouldClose(channel) && owner.mustProtect()) {
        throw new ClosedByInterruptException();
      }
      return io.apply(channel);
    } catch (Throwable failure) {
      if (failure instanceof ClosedByInterruptException || !channel.isOpen()) {
        CleanUp.reject(wrapper, failure);
      }
      throw failure;
    } finally {
      if (fork != null) {
        fork.restoreDeferral(outer);
      }
    }
  }

  private static boolean wouldClose(Channel channel) {
    return channel instanceof InterruptibleChannel
        && channel.isOpen()
        && !(channel instanceof SelectableChannel selectable && !selectable.isBlocking());
  }
}
