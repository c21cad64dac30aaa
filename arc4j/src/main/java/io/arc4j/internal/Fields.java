package io.arc4j.internal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;

/** Look-ups that cannot fail, because they name what their caller can reach. */
public final class Fields {
  private Fields() {}

  public static VarHandle find(MethodHandles.Lookup owner, String name, Class<?> type) {
    try {
      return owner.findVarHandle(owner.lookupClass(), name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  /** Runs the static initialiser of each class, unless it has run. */
  public static void initialize(MethodHandles.Lookup caller, Class<?>... types) {
    try {
      for (Class<?> type : types) {
        caller.ensureInitialized(type);
      }
    } catch (IllegalAccessException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  /** Finds a class's own static method that takes one argument and returns nothing. */
  public static MethodHandle findAction(
      MethodHandles.Lookup owner, String name, Class<?> parameter) {
    try {
      return owner.findStatic(
          owner.lookupClass(), name, MethodType.methodType(void.class, parameter));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
