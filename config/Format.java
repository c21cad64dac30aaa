import com.google.googlejavaformat.java.GoogleJavaFormatToolProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Gives every source file to google-java-format, which takes no directories. */
final class Format {
  private Format() {}

  public static void main(String[] args) throws IOException {
    boolean replace = args[0].equals("replace");
    var options =
        replace ? Stream.of("--replace") : Stream.of("--dry-run", "--set-exit-if-changed");
    Path root = Path.of("");
    var isSource = root.getFileSystem().getPathMatcher("glob:{config,*/src}/**.java");
    try (Stream<Path> files = Files.walk(root)) {
      var sources = files.filter(isSource::matches).map(Path::toString);
      String[] arguments = Stream.concat(options, sources).toArray(String[]::new);
      int status = new GoogleJavaFormatToolProvider().run(System.out, System.err, arguments);
      if (status != 0) {
        System.err.println("The files above are not formatted. Run: mvn -q -P format");
      }
      System.exit(status);
    }
  }
}
