package io.arc4j.errorprone.internal.fixes;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.toCollection;

import com.google.errorprone.VisitorState;
import com.google.errorprone.fixes.SuggestedFix;
import com.google.errorprone.fixes.SuggestedFixes;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import io.arc4j.errorprone.internal.fixes.Patch.Edit;
import io.arc4j.errorprone.internal.fixes.Patch.Nest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** The text of one file. It writes patches with the file's own line breaks and indentation. */
final class Source {
  private final VisitorState state;
  private final String text;
  private final String lineBreak;
  private final String indent;

  Source(VisitorState state) {
    this.state = state;
    this.text = String.valueOf(state.getSourceCode());
    this.lineBreak = text.contains("\r\n") ? "\r\n" : "\n";
    this.indent =
        text.contains("\n\t")
            ? "\t"
            : text.lines().anyMatch(line -> line.matches("  [^ *].*")) ? "  " : "    ";
  }

  int end(Tree tree) {
    return state.getEndPosition(tree);
  }

  String of(Tree tree) {
    return text.substring(getStartPosition(tree), end(tree));
  }

  /** Returns the white space that starts the first line of a tree. */
  String marginOf(Tree tree) {
    int start = getStartPosition(tree);
    String before = text.substring(text.lastIndexOf('\n', start) + 1, start);
    return before.substring(0, before.length() - before.stripLeading().length());
  }

  /** Returns a line break, and the margin for a statement beside the given one. */
  String lineBeside(Tree statement) {
    return lineBreak + marginOf(statement);
  }

  /** Returns a line break, and the margin for a statement of a method's body. */
  String lineInside(MethodTree method) {
    return lineBeside(method) + indent;
  }

  /** Returns the position after the last text, be it code or comment, that comes before another. */
  int endOfTextBefore(int position) {
    int end = position;
    while (Character.isWhitespace(text.charAt(end - 1))) {
      end--;
    }
    return end;
  }

  int endOfContents(BlockTree block) {
    return endOfTextBefore(end(block) - 1);
  }

  /** Returns a name that the method around a place does not use. */
  String freshName(String wanted, TreePath place) {
    MethodTree method = ASTHelpers.findEnclosingNode(place, MethodTree.class);
    String around = method == null ? text : of(method);
    String name = wanted;
    for (int i = 2; Pattern.compile("\\b" + name + "\\b").matcher(around).find(); i++) {
      name = wanted + i;
    }
    return name;
  }

  /** Returns how to name one of the library's types at a place, and imports it if need be. */
  String nameOf(String type, TreePath place, Patch patch) {
    return SuggestedFixes.qualifyType(state.withPath(place), patch.imports, "io.arc4j." + type);
  }

  /** Turns a patch into one replacement, from its first change to its last. */
  SuggestedFix toFix(Patch patch) {
    var result = new StringBuilder();
    List<Edit> edits =
        patch.edits.stream().sorted(comparingInt(Edit::start).thenComparingInt(Edit::end)).toList();
    List<Nest> innermostFirst =
        patch.nests.stream()
            .sorted(comparingInt(Nest::start))
            .collect(toCollection(ArrayList::new));
    Collections.reverse(innermostFirst);
    int end = patch.end();
    int replacedUpTo = 0;
    for (int position = patch.start(); position <= end; position++) {
      int at = position;
      int depth =
          (int) patch.nests.stream().filter(it -> it.start() <= at && at <= it.end()).count();
      for (Edit edit : edits) {
        if (edit.start() == at) {
          result.append(edit.text().replace("\n", "\n" + indent.repeat(depth)));
          replacedUpTo = edit.end();
        }
      }
      for (Nest nest : innermostFirst) {
        if (nest.end() == at) {
          depth--;
          result.append(lineBreak).append(nest.margin()).append(indent.repeat(depth)).append('}');
        }
      }
      if (at >= replacedUpTo && at < end) {
        result.append(text.charAt(at));
        // Indenting every line of a text block, its last too, leaves its value as it is.
        if (text.charAt(at) == '\n' && !text.startsWith(lineBreak, at + 1)) {
          result.append(indent.repeat(depth));
        }
      }
    }
    return SuggestedFix.builder()
        .merge(patch.imports)
        .replace(patch.start(), end, result.toString())
        .build();
  }
}
