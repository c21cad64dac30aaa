package io.arc4j.internal.owner;

import io.arc4j.Owner;
import io.arc4j.internal.Counted;

/** A drop-in, or the handler of one that is a proxy. It must extend a class of the JDK's. */
public interface Wrapper extends Owner {
  /** Returns what the drop-in has a strong count of, or had one of. */
  Counted target();

  /** Tells whether the drop-in has been closed. */
  boolean hasBeenClosed();
}
