package io.arc4j.bench;

/** What every contender manages: cheap to read and to close, so that the counting shows. */
public final class Resource implements AutoCloseable {
  private int closes;

  int read() {
    return closes;
  }

  @Override
  public void close() {
    closes++;
  }
}
