package io.arc4j.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds a class's own {@link VarHandle}s. */
public final class Fields {
  private Fields() {}

  public static VarHandle find(MethodHandles.Lookup owner, String name, Class<?> type) {
    return find(owner, owner.lookupClass(), name, type);
  }

  /** For a class that keeps its handles in a nested one. */
  public static VarHandle find(
      MethodHandles.Lookup nested, Class<?> owner, String name, Class<?> type) {
    try {
      return nested.findVarHandle(owner, name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
