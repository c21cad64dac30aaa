package io.arc4j;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Diverts what the library logs, while this is open. */
public final class Logged implements AutoCloseable {
  private final Logger logger = Logger.getLogger("io.arc4j");
  private final BlockingQueue<LogRecord> records = new LinkedBlockingQueue<>();

  public Logged() {
    logger.setFilter(record -> !records.add(record));
  }

  /** Returns the failures so far, and forgets them. */
  public List<Throwable> drain() {
    List<LogRecord> drained = new ArrayList<>();
    records.drainTo(drained);
    return drained.stream().map(LogRecord::getThrown).toList();
  }

  public List<Throwable> failures() {
    return records.stream().map(LogRecord::getThrown).toList();
  }

  public List<String> messages() {
    return records.stream().map(LogRecord::getMessage).toList();
  }

  public LogRecord awaitNext() throws InterruptedException {
    return requireNonNull(records.poll(2, TimeUnit.MINUTES), "nothing was logged");
  }

  @Override
  public void close() {
    logger.setFilter(null);
  }
}
