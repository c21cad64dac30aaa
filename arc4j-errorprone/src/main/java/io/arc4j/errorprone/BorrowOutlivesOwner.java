package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** A wrapper, a task or a part of a borrowed value outlives the owner that lent it. */
@BugPattern(
    summary = "A wrapper, a task or a part of a borrowed value outlives the owner that lent it.",
    severity = BugPattern.SeverityLevel.WARNING,
    linkType = BugPattern.LinkType.NONE)
public final class BorrowOutlivesOwner extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public BorrowOutlivesOwner() {}
}
