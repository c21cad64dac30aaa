package io.arc4j.errorprone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Runs javac in this JVM with Error Prone, which finds the checks as it would for a user. */
final class Javac {
  static final List<String> CHECKS =
      List.of(
          "HandleLeak",
          "HandleUseAfterClose",
          "EscapingBorrow",
          "ClosingBorrowed",
          "UnclosedHandleField",
          "ConfinedEscape");

  static final String STRICT = "-XepOpt:Arc4j:Strict=true";

  /** A diagnostic. Its check is "javac" if the code does not compile. */
  record Finding(Path file, long line, String check, String message, boolean isError) {}

  private Javac() {}

  /** Compiles with these checks alone. They are warnings, so that one does not hide the rest. */
  static List<Finding> check(List<Path> sources, Path output, String... errorProneOptions)
      throws IOException {
    String plugin =
        "-Xplugin:ErrorProne -XepDisableAllChecks "
            + CHECKS.stream().map(check -> "-Xep:" + check + ":WARN ").collect(joining())
            + String.join(" ", errorProneOptions);
    List<String> options =
        List.of(
            plugin.strip(),
            "-XDcompilePolicy=simple",
            "--should-stop=ifError=FLOW",
            "-Xmaxerrs",
            "9999",
            "-Xmaxwarns",
            "9999",
            "-Xlint:none",
            "-proc:none",
            "-implicit:none",
            "-processorpath",
            System.getProperty("java.class.path"),
            "-cp",
            System.getProperty("java.class.path") + File.pathSeparator + output,
            "-d",
            output.toString());
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    var diagnostics = new DiagnosticCollector<JavaFileObject>();
    try (var files = compiler.getStandardFileManager(diagnostics, Locale.ROOT, UTF_8)) {
      compiler
          .getTask(
              null, files, diagnostics, options, null, files.getJavaFileObjectsFromPaths(sources))
          .call();
    }
    return diagnostics.getDiagnostics().stream()
        .filter(each -> each.getKind() != Diagnostic.Kind.NOTE)
        .map(each -> {
          String message = each.getMessage(Locale.ROOT);
          String check =
              CHECKS.stream()
                  .filter(name -> message.startsWith("[" + name + "]"))
                  .findAny()
                  .orElse("javac");
          return new Finding(
              each.getSource() == null ? output : Path.of(each.getSource().toUri()),
              each.getLineNumber(),
              check,
              message,
              each.getKind() == Diagnostic.Kind.ERROR);
        })
        .toList();
  }

  /** Applies every fix of every check to the sources, as the manual's command does. */
  static void fix(List<Path> sources, Path output, String... errorProneOptions) throws IOException {
    check(
        sources,
        output,
        String.join(" ", errorProneOptions),
        "-XepPatchChecks:" + String.join(",", CHECKS),
        "-XepPatchLocation:IN_PLACE");
  }

  static List<Path> sourcesIn(Path tree) throws IOException {
    try (Stream<Path> files = Files.walk(tree)) {
      return files
          .filter(file -> file.toString().endsWith(".java") && !file.endsWith("module-info.java"))
          .sorted()
          .toList();
    }
  }
}
