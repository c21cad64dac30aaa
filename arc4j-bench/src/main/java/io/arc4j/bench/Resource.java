package io.arc4j.bench;

/** What every contender manages: cheap to read and to close, so that the counting shows. */
public final class Resource implements AutoCloseable {
  private final Object content = new Object();
  boolean closed;

  /** Returns a reference, which a generic function need not box. */
  Object read() {
    return content;
  }

  @Override
  public void close() {
    closed = true;
  }
}
