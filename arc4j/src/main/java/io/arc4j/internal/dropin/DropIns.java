package io.arc4j.internal.dropin;

import io.arc4j.Strong;
import io.arc4j.internal.count.ControlBlock;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;

/** Chooses the wrapper for {@link Strong#as}. */
public final class DropIns {
  private DropIns() {}

  /** Returns a wrapper that has taken the caller's strong count, unless this throws. */
  public static <I extends AutoCloseable> I wrap(ControlBlock<?> object, Class<I> type) {
    Class<?> actual = object.ownedValue().getClass();
    if (!type.isAssignableFrom(actual)) {
      throw DropIn.unsuitable(
          type, "the value is a " + actual.getTypeName() + ". Name a type it has.");
    }
    var owner = new DropIn<>(object, type);
    try {
      return type.cast(shape(owner, type));
    } catch (RuntimeException | Error failure) {
      owner.untrack();
      throw failure;
    }
  }

  @SuppressWarnings("unchecked") // wrap() has checked the value's class.
  private static Object shape(DropIn<?> owner, Class<?> type) {
    if (type.isInterface()) {
      return DropInProxy.wrap(type, owner);
    } else if (type.equals(InputStream.class)) {
      return new DropInStreams.Input((DropIn<InputStream>) owner);
    } else if (type.equals(OutputStream.class)) {
      return new DropInStreams.Output((DropIn<OutputStream>) owner);
    } else if (type.equals(Reader.class)) {
      return new DropInStreams.CharInput((DropIn<Reader>) owner);
    } else if (type.equals(Writer.class)) {
      return new DropInStreams.CharOutput((DropIn<Writer>) owner);
    }
    throw DropIn.unsuitable(
        type, "it is a class. Name an interface, InputStream, OutputStream, Reader or Writer.");
  }
}
