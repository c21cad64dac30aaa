package io.arc4j.internal;

import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a handle holds a count of. Any thread may call these methods, at any time. */
public interface Counted {
  /**
   * Returns what messages call the value: its class, or a C object's name. That is known after the
   * value has gone too.
   */
  Type type();

  /** Returns the one that stands for this object, whichever kind of handle led here. */
  default Counted canonical() {
    return this;
  }

  default @Nullable Object peekValue() {
    return null;
  }

  /** Returns the deinit, or the scope that serves as one. */
  default @Nullable Object peekCleanUp() {
    return null;
  }

  default List<? extends Counted> peekParents() {
    return List.of();
  }
}
