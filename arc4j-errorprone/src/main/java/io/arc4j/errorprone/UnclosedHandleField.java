package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** A field keeps a handle that nothing closes or hands on. */
@BugPattern(
    summary = "A field keeps a handle that nothing closes or hands on.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class UnclosedHandleField extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public UnclosedHandleField() {}
}
