package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** Something that is only borrowed is closed, moved or consumed. */
@BugPattern(
    summary = "Something that is only borrowed is closed, moved or consumed.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class ClosingBorrowed extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public ClosingBorrowed() {}
}
