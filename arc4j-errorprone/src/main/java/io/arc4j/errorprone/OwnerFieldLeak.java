package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** The owner in a field is lost by a constructor, an assignment or a close. */
@BugPattern(
    summary = "The owner in a field is lost by a constructor, an assignment or a close.",
    severity = BugPattern.SeverityLevel.WARNING,
    linkType = BugPattern.LinkType.NONE)
public final class OwnerFieldLeak extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public OwnerFieldLeak() {}
}
