package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** A borrowed value outlives the handle that lent it. */
@BugPattern(
    summary = "A borrowed value outlives the handle that lent it.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class EscapingBorrow extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public EscapingBorrow() {}
}
