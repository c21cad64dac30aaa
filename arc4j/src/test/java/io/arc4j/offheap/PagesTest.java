package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.offheap.pool.SystemMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PagesTest {
  @ParameterizedTest
  @CsvSource({"Linux, true", "Mac OS X, true", "FreeBSD, true", "Windows 11, false", "AIX, false"})
  @EnabledOnOs(OS.LINUX) // It links mmap.
  void onlyASystemWhoseMmapIsKnownGivesBackAPartOfAMapping(String name, boolean releasesParts) {
    String real = System.setProperty("os.name", name);
    try {
      assertThat(Pages.ofThisSystem().releasesParts()).isEqualTo(releasesParts);
    } finally {
      System.setProperty("os.name", real);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void whatTheSystemRefusesItSaysSo() {
    for (SystemMemory system :
        List.of(new Pages.Linux(), new Pages.Mapped(Pages.Linux.ANONYMOUS))) {
      long page = system.map(system.pageBytes());

      assertThat(system.release(page + 1, system.pageBytes())).isFalse();
      assertThat(system.unmap(page + 1, system.pageBytes())).isFalse();
      assertThat(system.unmap(page, system.pageBytes())).isTrue();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void holesInARegionCostNoMappings() throws IOException {
    SystemMemory system = Pages.ofThisSystem();
    long page = system.pageBytes();
    long region = system.map(4000 * page);
    int before = Files.readAllLines(Path.of("/proc/self/maps")).size();

    for (int i = 0; i < 4000; i += 2) {
      assertThat(system.release(region + i * page, page)).isTrue();
    }

    assertThat(Files.readAllLines(Path.of("/proc/self/maps"))).hasSizeLessThan(before + 100);
    assertThat(system.unmap(region, 4000 * page)).isTrue();
  }
}
