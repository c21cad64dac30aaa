package io.arc4j.errorprone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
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
import javax.lang.model.element.Element;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/** Makes a copy of a source file for each close or retain of an owner in it, without that call. */
final class RemovedCloses extends TreePathScanner<Void, Void> {
  // The library's handles, and the samples' own classes.
  private static final Pattern OWNER =
      Pattern.compile(
          "(io\\.arc4j\\.(offheap\\.)?(Strong|Weak|Unowned|Confined|Scope|View|Atomic|NativeStack)|imaging|animation).*");
  private static final Pattern HELPER = Pattern.compile("close[A-Z]\\w*|release|discard");

  record Mutant(Path file, long line, String removed, String source) {
    boolean isRetain() {
      return removed.endsWith(".retain()");
    }

    @Override
    public String toString() {
      return file.getFileName() + ":" + line + " " + removed;
    }
  }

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
    if (tree.getExpression() instanceof MethodInvocationTree call && closesAnOwner(call)) {
      Tree closed =
          call.getArguments().isEmpty()
              ? ((MemberSelectTree) call.getMethodSelect()).getExpression()
              : call.getArguments().getFirst();
      boolean isStatement =
          closed instanceof MethodInvocationTree || closed instanceof NewClassTree;
      add(tree, start(tree), end(tree), isStatement ? text(closed) + ";" : "{}");
    }
    return super.visitExpressionStatement(tree, null);
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
    if (call.getMethodSelect() instanceof MemberSelectTree select
        && select.getIdentifier().contentEquals("retain")
        && isOwner(select.getExpression())) {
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
      if (isOwner(resource)) {
        List<? extends Tree> later = resources.subList(i + 1, resources.size());
        String block = text(tree.getBlock());
        String rest =
            later.isEmpty() ? block.substring(1, block.length() - 1) : head(later) + block;
        boolean needsTry = i > 0 || !tree.getCatches().isEmpty() || tree.getFinallyBlock() != null;
        String rewritten =
            (needsTry ? head(resources.subList(0, i)) : "")
                + "{"
                + (resource instanceof VariableTree ? text(resource) + ";" : "")
                + rest
                + "}";
        add(resource, start(tree), end(tree.getBlock()), rewritten);
      }
    }
    return super.visitTry(tree, null);
  }

  private String head(List<? extends Tree> resources) {
    return resources.isEmpty()
        ? "try "
        : resources.stream().map(this::text).collect(joining(";", "try (", ")"));
  }

  private boolean closesAnOwner(MethodInvocationTree call) {
    Element method = trees.getElement(new TreePath(getCurrentPath(), call));
    return call.getArguments().isEmpty()
        ? method.getSimpleName().contentEquals("close")
            && call.getMethodSelect() instanceof MemberSelectTree select
            && isOwner(select.getExpression())
        : HELPER.matcher(method.getSimpleName()).matches();
  }

  private boolean isOwner(Tree tree) {
    return OWNER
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
