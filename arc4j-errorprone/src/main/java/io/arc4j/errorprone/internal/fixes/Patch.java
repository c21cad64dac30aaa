package io.arc4j.errorprone.internal.fixes;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.fixes.SuggestedFix;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The changes to a source file that mend one finding. Positions are those of the unchanged file.
 */
final class Patch {
  /** New text for a range, which is empty for an insertion. */
  record Edit(int start, int end, String text) {
    boolean conflictsWith(Edit other) {
      return !equals(other) && start < other.end && other.start < end;
    }
  }

  /** A range that becomes a block's body: it is indented, and a brace follows it at a margin. */
  record Nest(int start, int end, String margin) {}

  // Sets, so that two findings with the same cure apply it once.
  final Set<Edit> edits = new LinkedHashSet<>();
  final Set<Nest> nests = new LinkedHashSet<>();
  final SuggestedFix.Builder imports = SuggestedFix.builder();

  @CanIgnoreReturnValue
  Patch replace(int start, int end, String text) {
    edits.add(new Edit(start, end, text));
    return this;
  }

  @CanIgnoreReturnValue
  Patch insert(int position, String text) {
    return replace(position, position, text);
  }

  @CanIgnoreReturnValue
  Patch nest(int start, int end, String margin) {
    nests.add(new Nest(start, end, margin));
    return this;
  }

  int start() {
    return edits.stream().mapToInt(Edit::start).min().orElseThrow();
  }

  int end() {
    return IntStream.concat(edits.stream().mapToInt(Edit::end), nests.stream().mapToInt(Nest::end))
        .max()
        .orElseThrow();
  }

  /** Takes in another patch's changes, unless the two replace the same text differently. */
  boolean absorb(Patch other) {
    if (other.edits.stream().anyMatch(edit -> edits.stream().anyMatch(edit::conflictsWith))) {
      return false;
    }
    edits.addAll(other.edits);
    nests.addAll(other.nests);
    imports.merge(other.imports);
    return true;
  }
}
