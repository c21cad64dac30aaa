package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.offheap.pool.SystemMemory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PagesTest {
  @ParameterizedTest
  @CsvSource({"Linux, true", "Mac OS X, true", "FreeBSD, true", "Windows 11, false", "AIX, false"})
  @EnabledOnOs(OS.LINUX) // It links mmap.
  void onlyASystemWhoseMmapIsKnownGivesBackAPartOfAMapping(String name, boolean unmapsParts) {
    String real = System.setProperty("os.name", name);
    try {
      assertThat(Pages.ofThisSystem().unmapsParts()).isEqualTo(unmapsParts);
    } finally {
      System.setProperty("os.name", real);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anUnmapThatTheSystemRefusesSaysSo() {
    SystemMemory system = Pages.ofThisSystem();
    long page = system.map(system.pageBytes());

    assertThat(system.unmap(page + 1, system.pageBytes())).isFalse();
    assertThat(system.unmap(page, system.pageBytes())).isTrue();
  }
}
