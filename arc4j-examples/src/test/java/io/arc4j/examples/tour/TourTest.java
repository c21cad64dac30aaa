package io.arc4j.examples.tour;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.condition.OS.LINUX;

import io.arc4j.junit.LeakCheck;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

class TourTest {
  @TempDir Path directory;

  private static String checksums(Object directory, boolean found) throws Exception {
    var bytes = new ByteArrayOutputStream();
    var part = new SharedFiles(new PrintStream(bytes, true, UTF_8));
    assertThat(part.checksum(directory.toString())).isEqualTo(found);
    return bytes.toString(UTF_8);
  }

  @Test
  void aWorkerUnmapsTheFileAfterAllThreeChecksums() throws Exception {
    Files.writeString(directory.resolve("check"), "123456789");

    assertThat(checksums(directory, true))
        .containsPattern(
            "check: crc32=cbf43926 crc32c=e3069283 adler32=091e01de, unmapped by (crc|adler)32")
        .contains("Files mapped and unmapped: 1 (");
  }

  @Test
  void aChecksumSpansChunks() {
    byte[] bytes = new byte[200_001];
    new Random(1).nextBytes(bytes);
    var whole = new CRC32();
    whole.update(bytes);

    assertThat(Checksum.CRC_32.of(MemorySegment.ofArray(bytes)))
        .isEqualTo("crc32=%08x", whole.getValue());
  }

  @Test
  @EnabledOnOs(LINUX)
  void aLargeTreeLeavesNothingOpen() throws Exception {
    for (int i = 0; i < 300; i++) {
      Path folder = Files.createDirectories(directory.resolve("folder " + i % 7));
      Files.writeString(folder.resolve("file " + i), "content " + i);
    }

    assertThat(checksums(directory, true))
        .contains("Files mapped and unmapped: 300 (", "0 mappings, 0 descriptors")
        .doesNotContain("by main");
  }

  @Test
  @EnabledOnOs(LINUX)
  void theProcessReportsWhatIsLeftOpen() throws Exception {
    Path folder = Files.createDirectory(directory.resolve("a +%\nb")).toRealPath();
    try (var channel = FileChannel.open(Files.writeString(folder.resolve("file"), "x"));
        var arena = Arena.ofConfined()) {
      channel.map(READ_ONLY, 0, 1, arena);

      assertThat(OpenFiles.under(folder)).isEqualTo(new OpenFiles(1, 1));
    }
  }

  @Test
  @EnabledOnOs(LINUX)
  void filesThatCannotBeMappedGetAPlainLine() throws Exception {
    Files.createFile(directory.resolve("\033[2Jempty"));
    Files.createSymbolicLink(directory.resolve("dangling"), Path.of("nowhere"));
    // It has a size, and even root cannot map it.
    Path link =
        Files.createSymbolicLink(
            directory.resolve("cpus"), Path.of("/sys/devices/system/cpu/online"));

    assertThat(checksums(directory, true))
        .contains("?[2Jempty: empty, so", "dangling: not a regular file", "unmapped: 0")
        .containsPattern("cpus: (cannot be read|empty)")
        .doesNotContain("Exception");
    Files.delete(link); // JUnit would warn of it.
  }

  @Test
  @EnabledOnOs(LINUX)
  void aMissingCloseShowsInResidentMemory() throws Exception {
    var bytes = new ByteArrayOutputStream();
    MissingRelease.chart(new PrintStream(bytes, true, UTF_8));

    double[] mebibytes =
        bytes
            .toString(UTF_8)
            .lines()
            .mapToDouble(line -> Double.parseDouble(line.replaceAll(".*:| MiB.*", "")))
            .toArray();
    assertThat(mebibytes).hasSize(3);
    assertThat(mebibytes[0]).isLessThan(48);
    assertThat(mebibytes[1]).isGreaterThan(96);
  }

  @Test
  void aWrongPathGetsAPlainLine() throws Exception {
    assertThat(checksums(directory.resolve("missing"), false))
        .contains("missing: no such file or directory");
    assertThat(checksums(Files.createFile(directory.resolve("file")), false))
        .contains("file: not a directory");
  }

  @Test
  @LeakCheck.Off // The tour leaks on purpose, to show a report.
  void objectsLiveAndDieAsTheHeadingsSay() throws Exception {
    var bytes = new ByteArrayOutputStream();
    assertThat(Tour.run(directory.toString(), new PrintStream(bytes, true, UTF_8))).isTrue();

    assertThat(bytes.toString(UTF_8).replaceAll(" +", " "))
        .containsSubsequence(
            "with the close: init a, use a, deinit a, scope left",
            "without it: init b, use b, scope left",
            "1 open handle",
            "Lifetimes.forgetTheClose(",
            "on thread closer",
            "Teardown.run",
            "Strong.close",
            "one owner: LIVE strong=1 weak=0, counts inline",
            "weak(): LIVE strong=1 weak=1, counts in a side table, load() gives the value",
            "owner closed: FREED strong=0 weak=1, counts in a side table, load() gives null",
            "weak closed: DEAD",
            "both strong: init a, init b, scope left",
            "strong cycle: Node.next → Node.next",
            "one weak: init a, init b, deinit a, deinit b, scope left");
  }
}
