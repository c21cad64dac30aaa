package io.arc4j.errorprone.internal.fixes;

import static java.util.Comparator.comparingInt;

import com.google.errorprone.VisitorState;
import com.google.errorprone.fixes.SuggestedFix;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import io.arc4j.errorprone.internal.rules.Findings;
import io.arc4j.errorprone.internal.rules.Findings.Finding;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The fixes for all of a file's findings.
 *
 * <p>Error Prone skips a fix that overlaps another, and a new try block overlaps every fix inside
 * it. So patches that overlap are merged, and each of their findings offers the same merged fix.
 */
public final class Fixes {
  private final Map<Finding, Patch> patches = new HashMap<>();
  private final Findings findings;
  private final Source source;

  private Fixes(Findings findings, VisitorState state) {
    this.findings = findings;
    this.source = new Source(state);
    var leaks = new LeakFixes(findings, source);
    var borrows = new BorrowFixes(findings.summaries(), source);
    var fields = new FieldFixes(findings.summaries(), source);
    List<Map.Entry<Finding, Patch>> written = new ArrayList<>();
    for (Finding finding : findings.all()) {
      TreePath where = TreePath.getPath(findings.unit, finding.where());
      if (where != null && !isSuppressed(where, finding.mistake().checkName())) {
        Optional<Patch> patch =
            switch (finding.mistake()) {
              case LEAK -> leaks.close(where);
              case DROPPED_ELEMENT -> leaks.closeResult(where);
              case BORROWED_KEPT -> borrows.keep(where);
              case CLOSING_BORROWED -> borrows.giveUp(where);
              case STORED_THEN_CLOSED -> borrows.retain(where);
              case RETURNED_CLOSED -> borrows.letOut(where);
              case USE_AFTER_CLOSE -> borrows.retainAt(finding.cause(), where);
              case LOAN_RETURNED_AS_OWNED -> borrows.markBorrowed(where);
              case FIELD_NEVER_CLOSED, FIELD_LEFT_OPEN -> fields.closeInClose(finding.cause());
              case FIELD_OVERWRITTEN -> fields.closeOld(where);
              default -> Optional.empty();
            };
        patch.ifPresent(it -> written.add(Map.entry(finding, it)));
      }
    }
    merge(written);
  }

  /** Returns the fixes for a file that has findings. The first check to ask works them out. */
  public static Fixes of(Findings findings, VisitorState state) {
    Fixes fixes = state.context.get(Fixes.class);
    if (fixes == null || !fixes.findings.equals(findings)) {
      fixes = new Fixes(findings, state);
      state.context.put(Fixes.class, (Fixes) null); // A context refuses to replace a value.
      state.context.put(Fixes.class, fixes);
    }
    return fixes;
  }

  /** Returns the fix for a finding, if there is a safe one. */
  public Optional<SuggestedFix> forFinding(Finding finding) {
    return Optional.ofNullable(patches.get(finding)).map(source::toFix);
  }

  private void merge(List<Map.Entry<Finding, Patch>> written) {
    written.sort(comparingInt(it -> it.getValue().start()));
    Patch merged = null;
    for (Map.Entry<Finding, Patch> each : written) {
      if (merged == null || each.getValue().start() > merged.end()) {
        merged = new Patch();
      }
      if (merged.absorb(each.getValue())) {
        patches.put(each.getKey(), merged);
      }
    }
  }

  private static boolean isSuppressed(TreePath where, String check) {
    for (Tree tree : where) {
      Symbol declared = ASTHelpers.getDeclaredSymbol(tree);
      SuppressWarnings marks =
          declared == null ? null : declared.getAnnotation(SuppressWarnings.class);
      if (marks != null && List.of(marks.value()).contains(check)) {
        return true;
      }
    }
    return false;
  }
}
