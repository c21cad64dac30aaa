package io.arc4j.errorprone.internal.rules;

import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.Contract;
import org.jspecify.annotations.Nullable;

/** Each kind of mistake, with its words and the check that reports it. */
public enum Mistake {
  LEAK(Check.LEAK, "The %s from %s is not closed %s. %s."),
  CONTENTS_LEAK(Check.LEAK, "What %s gives is not closed %s. %s."),
  LOST_WITH_TASK(
      Check.LEAK,
      "%s is closed only by a task that the executor may refuse or drop. Put all that it needs in a"
          + " Scope, and pass that to Handoff.lend."),
  LOST_AT_CLOSE(
      Check.LEAK,
      "%s is lost if the close of %s throws. Close that in an inner try, before the move()."),
  OWN_EXECUTOR(
      Check.LEAK,
      "A task may be the last owner of %s, and would then wait for its own thread to end. Call"
          + " deinitInBackground() where that handle is made."),
  DROPPED_ELEMENT(
      Check.LEAK,
      "%s takes an owner out of %s, and that owner is not closed %s. Close the result, unless it is"
          + " null."),
  CLEARED(Check.LEAK, "%s drops owners without closing them. Close each element first."),
  DEAD_END(
      Check.LEAK,
      "%s is put in %s, and nothing takes it out to close it. Close each element when you are done,"
          + " or keep them in a Scope."),
  UNKNOWN_SINK(
      Check.LEAK,
      "%s is passed to %s, which does not say who closes it. Mark that parameter @Consumed, or"
          + " close it here with try-with-resources."),

  USE_AFTER_CLOSE(Check.USE, "%s is used after %s, at line %s. Use it before that%s."),
  RETURNED_CLOSED(Check.USE, "%s is closed by its try block before the caller gets it. %s."),
  STORED_THEN_CLOSED(Check.USE, "%s is stored, but it %s. %s."),

  LOAN_USED_LATE(
      Check.LOAN,
      "%s is borrowed, from %s, and is used after its handle closes at line %s. Use it while the"
          + " handle is open, or keep the handle open for longer."),
  LOAN_RETURNED_LATE(
      Check.LOAN,
      "%s is borrowed, and its handle closes at line %s before the caller gets it. Return an owner,"
          + " or a copy."),
  LOAN_RETURNED_AS_OWNED(
      Check.LOAN,
      "%s is borrowed, but callers will take it for their own. Mark the method @Borrowed, or return"
          + " an owner."),
  LOAN_LEAVES_FUNCTION(
      Check.LOAN, "%s is lent only until this function returns. Return an owner, or a copy."),
  LOAN_STORED(Check.LOAN, "%s is stored, but its handle %s. %s."),
  LOAN_RUNS_LATER(
      Check.LOAN,
      "%s may run at any time, but an owner that it needs %s. Give the task an owner of its own,"
          + " with Handoff.submit or Handoff.lend, or wait for it."),

  CLOSING_BORROWED(
      Check.BORROWED, "%s is borrowed, so it must not be closed, moved or consumed here. %s."),
  BORROWED_KEPT(
      Check.BORROWED,
      "%s is only borrowed, and its owner may close it at any time, but it is %s. %s."),

  FIELD_NEVER_CLOSED(
      Check.FIELD,
      "`%s` keeps a handle, and nothing closes it or hands it on. Make the class AutoCloseable, and"
          + " call `%1$s.close()` in its close(). If it only borrows, mark it @Borrowed."),
  ELEMENTS_NEVER_CLOSED(
      Check.FIELD,
      "`%s` keeps handles, and nothing closes them or hands them on. Close each in the class's"
          + " close(). If it only borrows them, mark it @Borrowed."),
  FIELD_OVERWRITTEN(
      Check.FIELD, "The owner in %s is replaced, and is not closed %s. Close the old one too."),
  FIELD_LEFT_OPEN(
      Check.FIELD,
      "close() leaves %s open %s. Close it on every path, as the resource of a"
          + " try-with-resources."),
  FIELD_LOST_AT_BIRTH(
      Check.FIELD,
      "The owner from %s is not closed %s, and nobody gets the object to close it. Do what can fail"
          + " first, or fill a Scope in try-with-resources and keep its move()."),

  UNSUITABLE_DROP_IN(
      Check.BORROWED,
      "as() cannot make a %s, and will throw. Name an interface that is not sealed, a"
          + " java.util.stream type or your own kind of ExecutorService. Or name InputStream,"
          + " OutputStream, Reader, Writer or FileChannel."),
  CONFINED(
      Check.CONFINED,
      "%s takes something that is confined to this thread to another. Pass a Strong handle, and"
          + " open a view or confine it there.");

  /** The check that reports a mistake. */
  private enum Check {
    LEAK("HandleLeak"),
    USE("HandleUseAfterClose"),
    LOAN("EscapingBorrow"),
    BORROWED("ClosingBorrowed"),
    FIELD("UnclosedHandleField"),
    CONFINED("ConfinedEscape");

    private final String name;

    Check(String name) {
      this.name = name;
    }
  }

  private static final String CLOSE_ON_FAILURE =
      "Keep it out of try-with-resources. Close it in a catch block that rethrows, and on any other"
          + " path that does not hand it on";

  private final Check check;
  private final String words;

  Mistake(Check check, String words) {
    this.check = check;
    this.words = words;
  }

  public String checkName() {
    return check.name;
  }

  String message(Object... details) {
    return words.formatted(details);
  }

  // The advice that depends on a type: only some owners can be moved or retained.

  /**
   * An owner that is handed on, and that cannot be moved, must not be put in try-with-resources.
   */
  static String guard(@Nullable Type type, boolean isHandedOn) {
    if (Contract.isMovable(type)) {
      return "Put it in try-with-resources, and let it out with "
          + wayOut(type)
          + " if it must outlive that";
    }
    return isHandedOn ? CLOSE_ON_FAILURE : "Put it in try-with-resources";
  }

  static String orRetain(@Nullable Type type) {
    return Contract.canRetain(type) ? ", or give each owner its own handle with retain()" : "";
  }

  static String returnOpen(@Nullable Type type) {
    return Contract.isMovable(type) ? "Return the result of its " + wayOut(type) : CLOSE_ON_FAILURE;
  }

  public static String wayOut(@Nullable Type type) {
    return Contract.canMove(type) ? "move()" : "retain()";
  }

  static String storeOwn(@Nullable Type type) {
    return Contract.canRetain(type)
        ? "Store a handle from retain() instead"
        : "Store the owner, and leave its close to whoever holds it";
  }

  static String ownOrConsume(@Nullable Type type, String verb) {
    return Contract.canRetain(type)
        ? verb + " a handle from its retain() instead, or mark the parameter @Consumed"
        : "If it is meant to change hands, mark the parameter @Consumed";
  }
}
