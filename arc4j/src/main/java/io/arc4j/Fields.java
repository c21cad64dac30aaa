package io.arc4j;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds a class's own {@link VarHandle}s. */
final class Fields {
  private Fields() {}

  static VarHandle find(MethodHandles.Lookup owner, String name, Class<?> type) {
    try {
      return owner.findVarHandle(owner.lookupClass(), name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
