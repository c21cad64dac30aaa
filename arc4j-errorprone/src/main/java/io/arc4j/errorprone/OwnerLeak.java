package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** An owner is not closed: one of your own, or one that a call or a container leaves with you. */
@BugPattern(
    summary =
        "An owner is not closed: one of your own, or one that a call or a container leaves with"
            + " you.",
    severity = BugPattern.SeverityLevel.WARNING,
    linkType = BugPattern.LinkType.NONE)
public final class OwnerLeak extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public OwnerLeak() {}
}
