package io.arc4j.leaks;

import io.arc4j.leaks.record.Text;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** The way from an object's value to something that it holds, last step first. */
final class FieldPath {
  private static final int MAX_SHOWN = 8;

  private final @Nullable FieldPath before;

  // A field, as `Node.next`; or what was done to the step before, as `[]`.
  private final String step;
  private final boolean isField;

  private FieldPath(@Nullable FieldPath before, String step, boolean isField) {
    this.before = before;
    this.step = step;
    this.isField = isField;
  }

  /** Starts at a value. If the next step is a field, that names the type well enough. */
  static FieldPath from(Type type) {
    return new FieldPath(null, Text.brief(type), /* isField= */ false);
  }

  FieldPath field(String name) {
    return new FieldPath(before == null && !isField ? null : this, name, /* isField= */ true);
  }

  FieldPath then(String suffix) {
    return new FieldPath(this, suffix, /* isField= */ false);
  }

  /** Whether the last step is a field, which its class could simply declare weak. */
  boolean endsInField() {
    return isField;
  }

  /** Returns the last few steps. */
  @Override
  public String toString() {
    var text = new StringBuilder();
    FieldPath path = this;
    for (int shown = 0; path != null && shown < MAX_SHOWN; shown++) {
      text.insert(0, path.isField && path.before != null ? " → " + path.step : path.step);
      path = path.before;
    }
    return path == null ? text.toString() : "…" + text;
  }
}
