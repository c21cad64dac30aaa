package io.arc4j.leaks;

import org.jspecify.annotations.Nullable;

/** The way from an object's value to something that it holds, last step first. */
final class Trail {
  private static final int MAX_SHOWN = 8;

  private final @Nullable Trail before;

  // A field, as `Node.next`; or what was done to the step before, as `[]`.
  private final String step;
  private final boolean isField;

  private Trail(@Nullable Trail before, String step, boolean isField) {
    this.before = before;
    this.step = step;
    this.isField = isField;
  }

  /** Starts at a value. If the next step is a field, that names the type well enough. */
  static Trail from(Class<?> type) {
    return new Trail(null, Text.brief(type), /* isField= */ false);
  }

  Trail field(String name) {
    return new Trail(before == null && !isField ? null : this, name, /* isField= */ true);
  }

  Trail then(String suffix) {
    return new Trail(this, suffix, /* isField= */ false);
  }

  /** Whether the last step is a field, which its class could simply declare weak. */
  boolean endsInField() {
    return isField;
  }

  /** Returns the last few steps. */
  @Override
  public String toString() {
    var text = new StringBuilder();
    Trail trail = this;
    for (int shown = 0; trail != null && shown < MAX_SHOWN; shown++) {
      text.insert(0, trail.isField && trail.before != null ? " → " + trail.step : trail.step);
      trail = trail.before;
    }
    return trail == null ? text.toString() : "…" + text;
  }
}
