package io.arc4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a class of tests if Netty's paranoid detector finds a buffer that they did not release. */
final class NettyLeaks implements AfterAllCallback {
  private static final Logger LOG = Logger.getLogger(ResourceLeakDetector.class.getName());
  private static final List<String> REPORTS = new CopyOnWriteArrayList<>();
  private static int probes;

  static {
    LOG.setUseParentHandlers(false);
    LOG.addHandler(
        new Handler() {
          @Override
          public void publish(LogRecord report) {
            REPORTS.add(report.getMessage());
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        });
  }

  /** It leaks a buffer itself. Once that has been reported, the detector is known to work. */
  @Override
  public void afterAll(ExtensionContext context) {
    String probe = "probe " + ++probes;
    ByteBufAllocator.DEFAULT.directBuffer(1).touch(probe);
    for (int i = 0; i < 100 && REPORTS.stream().noneMatch(it -> it.contains(probe)); i++) {
      System.gc();
      ByteBufAllocator.DEFAULT.directBuffer(1).release(); // Netty reports at an allocation.
    }
    System.gc();
    ByteBufAllocator.DEFAULT.directBuffer(1).release();

    List<String> reports = new ArrayList<>(REPORTS);
    REPORTS.clear();
    assertThat(reports).singleElement().asString().contains(probe);
  }
}
