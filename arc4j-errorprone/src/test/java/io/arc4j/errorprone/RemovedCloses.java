package io.arc4j.errorprone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/** Makes a copy of a source file for each close or retain of a handle in it, without that call. */
final class RemovedCloses extends TreePathScanner<Void, Void> {
  private static final Pattern HANDLE =
      Pattern.compile(
          "io\\.arc4j\\.(offheap\\.)?(Strong|Weak|Unowned|Confined|Scope|View|Atomic|NativeStack).*");

  record Mutant(Path file, long line, String removed, String source) {}

  private final List<Mutant> mutants;
  private final Trees trees;
  private final CompilationUnitTree unit;
  private final String source;

  private RemovedCloses(List<Mutant> mutants, Trees trees, CompilationUnitTree unit)
      throws IOException {
    this.mutants = mutants;
    this.trees = trees;
    this.unit = unit;
    this.source = unit.getSourceFile().getCharContent(true).toString();
  }

  static List<Mutant> in(List<Path> sources) throws IOException {
    List<Mutant> mutants = new ArrayList<>();
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    try (var files = compiler.getStandardFileManager(null, Locale.ROOT, UTF_8)) {
      var task =
          (JavacTask)
              compiler.getTask(
                  null,
                  files,
                  _ -> {},
                  List.of("-proc:none"),
                  null,
                  files.getJavaFileObjectsFromPaths(sources));
      var units = task.parse();
      task.analyze();
      for (CompilationUnitTree unit : units) {
        new RemovedCloses(mutants, Trees.instance(task), unit).scan(unit, null);
      }
    }
    return mutants;
  }

  @Override
  public Void visitExpressionStatement(ExpressionStatementTree tree, Void unused) {
    if (tree.getExpression() instanceof MethodInvocationTree call
        && call.getMethodSelect() instanceof MemberSelectTree select
        && select.getIdentifier().contentEquals("close")
        && isHandle(select.getExpression())) {
      add(tree, start(tree), end(tree), "{}");
    }
    return super.visitExpressionStatement(tree, null);
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
    if (call.getMethodSelect() instanceof MemberSelectTree select
        && select.getIdentifier().contentEquals("retain")
        && isHandle(select.getExpression())) {
      add(call, end(select.getExpression()), end(call), "");
    }
    return super.visitMethodInvocation(call, null);
  }

  /** Turns {@code try (a; b; c) body} into {@code try (a) { b; try (c) body }}. */
  @Override
  public Void visitTry(TryTree tree, Void unused) {
    List<? extends Tree> resources = tree.getResources();
    for (int i = 0; i < resources.size(); i++) {
      Tree resource = resources.get(i);
      if (isHandle(resource)) {
        String rewritten =
            head(resources.subList(0, i))
                + "{"
                + (resource instanceof VariableTree ? text(resource) + ";" : "")
                + head(resources.subList(i + 1, resources.size()))
                + text(tree.getBlock())
                + "}";
        add(resource, start(tree), end(tree.getBlock()), rewritten);
      }
    }
    return super.visitTry(tree, null);
  }

  private String head(List<? extends Tree> resources) {
    return "try (java.lang.foreign.Arena _ = null;"
        + resources.stream().map(each -> text(each) + ";").collect(joining())
        + ")";
  }

  private boolean isHandle(Tree tree) {
    return HANDLE
        .matcher(String.valueOf(trees.getTypeMirror(new TreePath(getCurrentPath(), tree))))
        .matches();
  }

  private void add(Tree removed, int from, int to, String replacement) {
    mutants.add(
        new Mutant(
            Path.of(unit.getSourceFile().toUri()),
            unit.getLineMap().getLineNumber(start(removed)),
            text(removed).replaceAll("\\s+", " "),
            source.substring(0, from) + replacement + source.substring(to)));
  }

  private String text(Tree tree) {
    return source.substring(start(tree), end(tree)).replaceFirst(";$", "");
  }

  private int start(Tree tree) {
    return (int) trees.getSourcePositions().getStartPosition(unit, tree);
  }

  private int end(Tree tree) {
    return (int) trees.getSourcePositions().getEndPosition(unit, tree);
  }
}
