package io.arc4j.internal.owner;

import static java.util.Objects.requireNonNull;

import io.arc4j.AbstractOwner;
import io.arc4j.Strong;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Frame;
import io.arc4j.internal.count.Step;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The one way for the library's other packages to reach what {@link AbstractOwner} keeps to its
 * own. Each method that takes any object has an answer for a plain resource too.
 */
public abstract class Owners {
  /** Answers for the off-heap owners. They need Java 22, so AbstractOwner cannot permit them. */
  public interface OffHeapOwners {
    /** Returns the handle inside a view or a native stack, which is open for as long as that is. */
    @Nullable Strong<?> handleIn(Object owner);

    boolean isConfined(Object owner);
  }

  // Set by AbstractOwner's initialiser. It has no state, so a racy read is safe.
  private static @Nullable Owners instance;

  // Set before the first off-heap owner is made.
  private static volatile @Nullable OffHeapOwners offHeap;

  public static Owners get() {
    if (instance == null) {
      Fields.initialize(MethodHandles.lookup(), AbstractOwner.class);
    }
    return requireNonNull(instance);
  }

  public static void register(Owners owners) {
    instance = owners;
  }

  public static void register(OffHeapOwners owners) {
    offHeap = owners;
  }

  protected static @Nullable OffHeapOwners offHeap() {
    return offHeap;
  }

  /** Returns the first handle of a new object, which takes over the caller's strong count. */
  public abstract <T> Strong<T> newHandle(ControlBlock<T> object);

  public abstract <T> ControlBlock<T> objectOf(Strong<T> handle);

  /** Returns what a consuming call keeps: a handle or a scope is moved, and nothing else is. */
  public abstract <T> T move(T value);

  /** Closes a resource, and returns what the caller must still tear down. */
  public abstract @Nullable Step release(AutoCloseable resource);

  /** Returns false if a resource is known to be closed. */
  public abstract boolean needsClosing(AutoCloseable resource);

  /** Returns what a handle, a variable, a view or a drop-in has a count of, or had one of. */
  public abstract @Nullable Counted targetOf(Object owner);

  /** Returns the target of an owner that keeps it alive. */
  public abstract @Nullable Counted ownedBy(AutoCloseable owner);

  /** Tells whether only one thread can close an owner. */
  public abstract boolean isConfined(Object owner);

  /** Returns what a scope holds, unless it has been moved. */
  public abstract @Nullable Frame contentsOf(Object owner);
}
