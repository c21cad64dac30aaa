package io.arc4j.examples.tour;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** The tour's first part: every file under a directory is mapped, shared and unmapped. */
final class SharedFiles {
  private static final int FILES_SHOWN = 5;

  private final PrintStream out;
  private final OffHeap heap = OffHeap.unlimited();
  private final Map<Checksum, ExecutorService> workers = new EnumMap<>(Checksum.class);

  // Each deinit gives a permit back, so a large tree never has more than this many files mapped.
  private final Semaphore room = new Semaphore(16);

  private final Map<String, Integer> unmappedBy = new TreeMap<>(); // Guarded by this.
  private int unmapped; // Guarded by this.

  SharedFiles(PrintStream out) {
    this.out = out;
  }

  /** Returns false, having said why, if {@code name} is not a directory. */
  boolean checksum(String name) throws IOException {
    Path root;
    try {
      root = Path.of(name).toRealPath();
    } catch (IOException | InvalidPathException e) {
      say(name, reason(e));
      return false;
    }
    if (!Files.isDirectory(root)) {
      say(name, "not a directory");
      return false;
    }
    OpenFiles before = OpenFiles.canBeCounted() ? OpenFiles.under(root) : null;
    for (Checksum checksum : Checksum.values()) {
      var thread = Thread.ofPlatform().name(checksum.label).factory();
      workers.put(checksum, Executors.newSingleThreadExecutor(thread));
    }
    try {
      Files.walkFileTree(root, new Visitor(root));
    } finally {
      workers.values().forEach(ExecutorService::close);
    }
    summarise();
    if (before == null) {
      out.println("   This system does not list a process's mappings and descriptors in /proc.");
    } else {
      OpenFiles left = OpenFiles.under(root).minus(before);
      out.printf(
          "   Still open, as /proc/self has it: %d mappings, %d descriptors%n",
          left.mappings(), left.descriptors());
    }
    return true;
  }

  private void share(Path file, String name) throws IOException {
    Map<Checksum, String> sums = new ConcurrentSkipListMap<>();
    Map<Checksum, Strong<Block>> owners = new EnumMap<>(Checksum.class);
    try (Strong<Block> mapping = map(file, () -> lastOwnerLeft(name, sums))) {
      room.acquireUninterruptibly();
      workers.keySet().forEach(checksum -> owners.put(checksum, mapping.retain()));
    }
    // Only now, so that the workers are the only owners and one of them is sure to be the last.
    owners.forEach((checksum, mine) ->
        requireNonNull(workers.get(checksum))
            .execute(() -> {
              try (mine;
                  View view = View.confined(mine)) {
                sums.put(checksum, checksum.of(view.segment()));
              } catch (InternalError e) {
                say(name, "shrank while it was being read");
              }
            }));
  }

  private Strong<Block> map(Path file, AutoCloseable onceUnmapped) throws IOException {
    try (Strong<Block> mapping = heap.map(file, READ_ONLY)) {
      return Strong.build(scope -> {
        scope.own(onceUnmapped);
        return scope.own(mapping).get();
      });
    }
  }

  private synchronized void lastOwnerLeft(String name, Map<Checksum, String> sums) {
    room.release();
    String thread = Thread.currentThread().getName();
    unmappedBy.merge(thread, 1, Integer::sum);
    unmapped++;
    if (unmapped <= FILES_SHOWN) {
      say(name, String.join(" ", sums.values()) + ", unmapped by " + thread);
    }
  }

  private synchronized void summarise() {
    String threads =
        unmappedBy.entrySet().stream()
            .map(entry -> entry.getValue() + " by " + entry.getKey())
            .collect(joining(", "));
    out.println(
        "   Files mapped and unmapped: " + unmapped + (unmapped == 0 ? "" : " (" + threads + ")"));
  }

  /** A file's name may hold anything, and must not be able to drive the terminal. */
  private void say(String name, String what) {
    out.println("   " + (name + ": " + what).replaceAll("[\\p{Cc}\\p{Cf}]", "?"));
  }

  private static String reason(Exception failure) {
    return switch (failure) {
      case NoSuchFileException _ -> "no such file or directory";
      case AccessDeniedException _ -> "cannot be read: permission denied";
      case FileSystemException e -> "cannot be read: " + e.getReason();
      default -> "cannot be read: " + failure.getMessage();
    };
  }

  private final class Visitor extends SimpleFileVisitor<Path> {
    private final Path root;

    Visitor(Path root) {
      this.root = root;
    }

    @Override
    public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
      boolean skip = !directory.equals(root) && isRepositoryOrBuildOutput(directory);
      return skip ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
      try {
        if (!Files.isRegularFile(file)) {
          say(nameOf(file), "not a regular file");
        } else if (Files.size(file) == 0) {
          say(nameOf(file), "empty, so there is nothing to map");
        } else {
          share(file, nameOf(file));
        }
        return FileVisitResult.CONTINUE;
      } catch (IOException e) {
        return visitFileFailed(file, e);
      }
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException failure) {
      say(nameOf(file), reason(failure));
      return FileVisitResult.CONTINUE;
    }

    private String nameOf(Path file) {
      return (file.equals(root) ? root : root.relativize(file)).toString();
    }

    private static boolean isRepositoryOrBuildOutput(Path directory) {
      return directory.endsWith(".git")
          || (directory.endsWith("target") && Files.exists(directory.resolveSibling("pom.xml")));
    }
  }
}
